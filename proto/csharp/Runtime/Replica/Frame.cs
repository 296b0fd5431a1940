using System;
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>
    /// The latest frame message, taken apart. Its bytes are those of the message. Every row in it is whole and of a
    /// known type; whether its slots make sense is for the replica to say.
    /// </summary>
    internal sealed class Frame
    {
        public const int SlotSize = 2;
        public const int EntrySize = SlotSize + 8;

        /// <summary>Those after the message's number.</summary>
        const int Elements = 11;

        public readonly List<Section> Removed = new List<Section>();
        public readonly List<Section> Updates = new List<Section>();
        public readonly List<Event> Events = new List<Event>();
        public readonly List<Result> Results = new List<Result>();
        public long Tick;
        public long Input;
        public bool IsPaused;
        public ulong? Avatar;
        public ArraySegment<byte> Hidden;
        public ArraySegment<byte> Destroyed;
        public ArraySegment<byte> Entered;

        public void Read(ref MessagePackReader reader, int elements, Schema schema)
        {
            if (elements < Elements) throw TickwireException.Malformed("a frame is cut short");
            Tick = reader.ReadCount();
            Input = reader.ReadCount();
            IsPaused = reader.ReadBool();
            Avatar = reader.TryReadNil() ? (ulong?)null : (ulong)reader.ReadCount();
            Hidden = ReadList(ref reader, SlotSize);
            Destroyed = ReadList(ref reader, SlotSize);
            Entered = ReadList(ref reader, EntrySize);
            ReadSections(ref reader, schema, Removed, SlotSize);
            ReadSections(ref reader, schema, Updates, 1);
            ReadEvents(ref reader, schema);
            ReadResults(ref reader);
            reader.Skip(elements - Elements);
            reader.ExpectEnd();
        }

        static ArraySegment<byte> ReadList(ref MessagePackReader reader, int itemSize)
        {
            ArraySegment<byte> list = reader.ReadBinary();
            return list.Count % itemSize == 0
                ? list
                : throw TickwireException.Malformed("a list of slots is cut short");
        }

        static RowType ReadType(ref MessagePackReader reader, IReadOnlyList<RowType> types)
        {
            long index = reader.ReadCount();
            return index < types.Count
                ? types[(int)index]
                : throw TickwireException.Malformed($"there is no type {index}");
        }

        static void ReadSections(ref MessagePackReader reader, Schema schema, List<Section> sections, int itemSize)
        {
            sections.Clear();
            int elements = reader.ReadArrayHeader();
            if (elements % 2 != 0) throw TickwireException.Malformed("a component has no bytes");
            for (; elements > 0; elements -= 2)
            {
                RowType type = ReadType(ref reader, schema.Components);
                sections.Add(new Section { Type = type, Bytes = ReadList(ref reader, itemSize) });
            }
        }

        void ReadEvents(ref MessagePackReader reader, Schema schema)
        {
            Events.Clear();
            for (int left = reader.ReadArrayHeader(); left > 0; left--)
            {
                int elements = reader.ReadArrayHeader(3);
                RowType type = ReadType(ref reader, schema.Events);
                long tick = reader.ReadCount();
                ArraySegment<byte> row = reader.ReadBinary();
                if (type.Measure(row.Array, row.Offset, row.Offset + row.Count) != row.Count)
                    throw TickwireException.Malformed($"a row of {type} is too long");
                reader.Skip(elements - 3);
                Events.Add(new Event { Type = type, Tick = tick, Row = new RowView(row.Array, row.Offset) });
            }
        }

        void ReadResults(ref MessagePackReader reader)
        {
            Results.Clear();
            for (int left = reader.ReadArrayHeader(); left > 0; left--)
            {
                int elements = reader.ReadArrayHeader(2);
                long id = reader.ReadCount();
                Results.Add(new Result { Id = id, Error = reader.TryReadNil() ? null : reader.ReadString() });
                reader.Skip(elements - 2);
            }
        }

        /// <summary>The slots that lost a component, or the pairs of a slot and a row that set it.</summary>
        public struct Section
        {
            public RowType Type;
            public ArraySegment<byte> Bytes;
        }

        public struct Event
        {
            public RowType Type;
            public long Tick;
            public RowView Row;
        }

        public struct Result
        {
            public long Id;

            /// <summary>Null for a command that succeeded.</summary>
            public string Error;
        }
    }
}
