using System;
using System.Collections;
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>
    /// The entities in view at one tick, in no order. It is a view, so do not poll while going through it.
    /// </summary>
    public readonly struct EntitySet : IReadOnlyCollection<ReplicaEntity>
    {
        readonly Replica replica;
        readonly double tick;

        internal EntitySet(Replica replica, double tick)
        {
            this.replica = replica;
            this.tick = tick;
        }

        /// <summary>How many there are. For a tick before the latest frame, it counts them one by one.</summary>
        public int Count
        {
            get
            {
                if (tick >= replica.Tick) return replica.InView.Count;
                int count = 0;
                for (Enumerator entities = GetEnumerator(); entities.MoveNext();) count++;
                return count;
            }
        }

        /// <summary>For foreach, which allocates nothing.</summary>
        public Enumerator GetEnumerator() => new Enumerator(replica, tick);

        IEnumerator<ReplicaEntity> IEnumerable<ReplicaEntity>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Goes through those in view now, and then those that have left since the tick.</summary>
        public struct Enumerator : IEnumerator<ReplicaEntity>
        {
            readonly Replica replica;
            readonly double tick;
            int next;

            internal Enumerator(Replica replica, double tick)
            {
                this.replica = replica;
                this.tick = Math.Min(tick, replica.Tick);
                next = 0;
                Current = default(ReplicaEntity);
            }

            /// <inheritdoc/>
            public ReplicaEntity Current { get; private set; }

            object IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext()
            {
                List<EntityRecord> inView = replica.InView, departed = replica.Departed;
                while (next < inView.Count + departed.Count)
                {
                    EntityRecord record = next < inView.Count ? inView[next] : departed[next - inView.Count];
                    next++;
                    if (tick < record.EnteredAt || tick >= record.LeftAt) continue;
                    Current = new ReplicaEntity(record);
                    return true;
                }
                return false;
            }

            void IEnumerator.Reset() => next = 0;

            void IDisposable.Dispose()
            {
            }
        }
    }
}
