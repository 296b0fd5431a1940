using System;
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>
    /// The player's view of the world, which frames keep up to date. It touches no socket and no clock.
    /// </summary>
    internal sealed class Replica
    {
        public readonly List<EntityRecord> InView = new List<EntityRecord>();

        /// <summary>
        /// Those that left within the last second, oldest first: a view that runs behind still shows them.
        /// </summary>
        public readonly List<EntityRecord> Departed = new List<EntityRecord>();

        // What the last frame or welcome did, to be announced now that all of it is applied.
        public readonly List<Leaver> Left = new List<Leaver>();
        public readonly List<EntityRecord> Entered = new List<EntityRecord>();
        public readonly List<Change> Changes = new List<Change>();

        readonly Dictionary<ulong, EntityRecord> byId = new Dictionary<ulong, EntityRecord>();
        EntityRecord[] slots = new EntityRecord[0];
        EntityPool pool;
        double hz;

        /// <summary>The tick of the frame before the one that is being applied.</summary>
        long previousTick;

        public long Tick { get; private set; }

        public ulong Avatar { get; private set; }

        public ReplicaEntity Find(ulong id) =>
            byId.TryGetValue(id, out EntityRecord record) ? new ReplicaEntity(record) : default(ReplicaEntity);

        /// <summary>Empties it. The old records are not used again, since they belong to the old schema.</summary>
        public void Reset(Welcome welcome)
        {
            ClearAnnouncements();
            foreach (EntityRecord record in InView)
            {
                record.Index = -1;
                Left.Add(new Leaver { Record = record, Why = Departure.Reset });
            }
            InView.Clear();
            Departed.Clear();
            byId.Clear();
            Array.Clear(slots, 0, slots.Length);
            pool = new EntityPool(welcome.Schema);
            hz = welcome.Hz;
            Tick = previousTick = welcome.Tick;
            Avatar = 0;
        }

        /// <summary>
        /// Throws a "bad_frame" if the frame makes no sense, after which the replica is only fit to be read.
        /// </summary>
        public void Apply(Frame frame)
        {
            if (frame.Tick < Tick) throw TickwireException.Malformed($"tick {frame.Tick} comes after tick {Tick}");
            FreeDeparted(frame.Tick);
            ClearAnnouncements();
            previousTick = Tick;
            Tick = frame.Tick;
            Avatar = frame.Avatar ?? Avatar;

            Leave(frame.Hidden, Departure.Hidden);
            Leave(frame.Destroyed, Departure.Destroyed);
            Enter(frame.Entered);
            foreach (Frame.Section section in frame.Removed) Remove(section.Type, section.Bytes);
            foreach (Frame.Section section in frame.Updates) Update(section.Type, section.Bytes);
            foreach (EntityRecord record in Entered) record.IsNew = false;
        }

        void ClearAnnouncements()
        {
            Left.Clear();
            Entered.Clear();
            Changes.Clear();
        }

        void FreeDeparted(long tick)
        {
            // While the world stands still, those that leave are kept only for their announcement.
            for (int i = 0; i < Left.Count && Tick == previousTick; i++)
                if (Left[i].Why != Departure.Reset) pool.Free(Left[i].Record);

            int expired = 0;
            while (expired < Departed.Count && Departed[expired].LeftAt <= tick - hz) pool.Free(Departed[expired++]);
            Departed.RemoveRange(0, expired);
        }

        void Leave(ArraySegment<byte> list, Departure why)
        {
            for (int at = list.Offset; at < list.Offset + list.Count; at += Frame.SlotSize)
            {
                EntityRecord record = InSlot(list.Array, at), last = InView[InView.Count - 1];
                slots[LittleEndian.ReadUInt16(list.Array, at)] = null;
                byId.Remove(record.Id);
                InView[record.Index] = last;
                InView.RemoveAt(last.Index);
                last.Index = record.Index;
                record.Index = -1;
                record.LeftAt = Tick;
                if (Tick > previousTick) Departed.Add(record);
                Left.Add(new Leaver { Record = record, Why = why });
            }
        }

        void Enter(ArraySegment<byte> list)
        {
            for (int at = list.Offset; at < list.Offset + list.Count; at += Frame.EntrySize)
            {
                int slot = LittleEndian.ReadUInt16(list.Array, at);
                ulong id = LittleEndian.Read(list.Array, at + Frame.SlotSize, sizeof(ulong));
                if (slot >= slots.Length) Array.Resize(ref slots, 2 * slot + 1);
                if (slots[slot] != null || id == 0 || byId.ContainsKey(id))
                    throw TickwireException.Malformed($"entity {id} cannot enter slot {slot}");

                EntityRecord record = pool.TakeRecord();
                record.Id = id;
                record.EnteredAt = Tick;
                record.LeftAt = long.MaxValue;
                record.Index = InView.Count;
                record.IsNew = true;
                slots[slot] = record;
                byId.Add(id, record);
                InView.Add(record);
                Entered.Add(record);
            }
        }

        void Remove(RowType type, ArraySegment<byte> list)
        {
            for (int at = list.Offset; at < list.Offset + list.Count; at += Frame.SlotSize)
                Set(InSlot(list.Array, at), type, null, 0, 0);
        }

        void Update(RowType type, ArraySegment<byte> list)
        {
            byte[] bytes = list.Array;
            for (int at = list.Offset, end = at + list.Count; at < end;)
            {
                int size = type.Measure(bytes, at + Frame.SlotSize, end);
                Set(InSlot(bytes, at), type, bytes, at + Frame.SlotSize, size);
                at += Frame.SlotSize + size;
            }
        }

        void Set(EntityRecord record, RowType type, byte[] bytes, int at, int size)
        {
            ComponentHistory history = record.Components[type.Index];
            if (history == null) history = record.Components[type.Index] = pool.TakeHistory(type);
            if (Tick > record.EnteredAt && Tick > previousTick) history.HoldUntil(previousTick);
            history.Set(Tick, bytes, at, size);
            if (!record.IsNew) Changes.Add(new Change { Record = record, Component = type });
        }

        EntityRecord InSlot(byte[] bytes, int at)
        {
            int slot = LittleEndian.ReadUInt16(bytes, at);
            EntityRecord record = slot < slots.Length ? slots[slot] : null;
            return record ?? throw TickwireException.Malformed($"slot {slot} is empty");
        }

        public struct Leaver
        {
            public EntityRecord Record;
            public Departure Why;
        }

        public struct Change
        {
            public EntityRecord Record;
            public RowType Component;
        }
    }
}
