using System;

namespace Tickwire
{
    /// <summary>
    /// An entity in the player's view. It is a handle: cheap to copy, safe to keep, and good as a dictionary's key.
    /// </summary>
    /// <remarks>
    /// Its components can be read until a second after it has left the view, since what is drawn runs behind. After
    /// that it has none, and nor has the default value, so there is no null to check for.
    /// </remarks>
    public readonly struct ReplicaEntity : IEquatable<ReplicaEntity>
    {
        readonly EntityRecord record;
        readonly int generation;

        internal ReplicaEntity(EntityRecord record)
        {
            this.record = record;
            generation = record.Generation;
            Id = record.Id;
        }

        /// <summary>The server's id for it, as entity fields hold it; 0 for the default value.</summary>
        public ulong Id { get; }

        /// <summary>Whether it is in view as of the latest frame.</summary>
        public bool IsInView => IsReadable && record.Index >= 0;

        bool IsReadable => record != null && record.Generation == generation;

        /// <summary>The same entity, from the same stay in view.</summary>
        public static bool operator ==(ReplicaEntity left, ReplicaEntity right) => left.Equals(right);

        /// <summary>Another entity, or another stay in view.</summary>
        public static bool operator !=(ReplicaEntity left, ReplicaEntity right) => !left.Equals(right);

        /// <summary>Whether it has a component, tag or buffer, as of the latest frame.</summary>
        public bool Has<T>() where T : struct, IReplicatedRow
        {
            RowRoles role = default(T).Type.Roles & (RowRoles.Component | RowRoles.Buffer);
            return Find<T>(role, out RowBinding _)?.Latest.Bytes != null;
        }

        /// <summary>A component as of the latest frame.</summary>
        /// <exception cref="InvalidOperationException">It lacks the component.</exception>
        public T Get<T>() where T : struct, IComponentRow =>
            TryGet(out T value) ? value : throw new InvalidOperationException($"{this} has no {default(T).Type.Name}");

        /// <summary>A component as of the latest frame. False if it lacks it.</summary>
        public bool TryGet<T>(out T value) where T : struct, IComponentRow =>
            TryGetAt(double.PositiveInfinity, out value);

        /// <summary>
        /// A component as it was at a recent tick, such as <see cref="PlayerClient.RenderTick"/>. Between two frames
        /// its floats are interpolated; nothing is extrapolated. False if it lacked the component then.
        /// </summary>
        public bool TryGetAt<T>(double tick, out T value) where T : struct, IComponentRow
        {
            RowView row = Find<T>(RowRoles.Component, out RowBinding binding)?.At(tick) ?? default(RowView);
            value = row.Bytes == null ? default(T) : binding.Read<T>(row);
            return row.Bytes != null;
        }

        /// <summary>
        /// A buffer as of the latest frame, or as it was at a recent tick. Empty if it lacks the buffer.
        /// </summary>
        public ReplicaBuffer<T> GetBuffer<T>(double tick = double.PositiveInfinity) where T : struct, IBufferRow
        {
            RowView row = Find<T>(RowRoles.Buffer, out RowBinding binding)?.At(tick) ?? default(RowView);
            return new ReplicaBuffer<T>(binding, row);
        }

        /// <summary>
        /// A component by its name, for a program without generated types: a map from its fields' paths, an array of
        /// those for a buffer, or nil if the entity lacks it. This allocates.
        /// </summary>
        /// <exception cref="TickwireException">The game has no such component.</exception>
        public WireValue Get(string component, double tick = double.PositiveInfinity)
        {
            if (!IsReadable) return WireValue.Null;
            RowType type = record.Schema.Find(component, RowRoles.Component, "not_found");
            return UntypedRows.Read(type, record.Components[type.Index]?.At(tick) ?? default(RowView));
        }

        /// <inheritdoc/>
        public bool Equals(ReplicaEntity other) => record == other.record && generation == other.generation;

        /// <inheritdoc/>
        public override bool Equals(object other) => other is ReplicaEntity && Equals((ReplicaEntity)other);

        /// <inheritdoc/>
        public override int GetHashCode() => Id.GetHashCode();

        /// <inheritdoc/>
        public override string ToString() => $"entity {Id}";

        ComponentHistory Find<T>(RowRoles role, out RowBinding binding) where T : struct, IRow
        {
            binding = IsReadable ? record.Schema.Bind(default(T).Type, role) : null;
            return binding == null ? null : record.Components[binding.Type.Index];
        }
    }
}
