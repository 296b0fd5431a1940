using System;

namespace Tickwire
{
    /// <summary>Gives a generated type its fields, one after another. See <see cref="IRow.Read"/>.</summary>
    public struct RowReader
    {
        readonly RowType type;
        readonly RowField[] fields;
        readonly RowView view;
        readonly bool moves;
        int next;

        internal RowReader(RowType type, RowField[] fields, in RowView view)
        {
            this.type = type;
            this.fields = fields;
            this.view = view;
            moves = view.Fraction != 0 && !Blending.Jumps(type, view);
            next = 0;
        }

        /// <summary>Reads a bool.</summary>
        public bool ReadBool() => ReadInt64() != 0;

        /// <summary>Reads a signed integer of any size, or an enum.</summary>
        public long ReadInt64() => fields[next++].GetInteger(view.Bytes, view.From);

        /// <summary>Reads an unsigned integer of any size, or an entity.</summary>
        public ulong ReadUInt64() => (ulong)ReadInt64();

        /// <summary>Reads a float of either size. Between two frames, it is interpolated.</summary>
        public double ReadDouble()
        {
            RowField field = fields[next++];
            return moves ? Blending.Between(field, view) : field.GetFloat(view.Bytes, view.From);
        }

        /// <summary>Reads a string. Text that was read before is not allocated again.</summary>
        public string ReadString()
        {
            RowField field = fields[next++];
            int start = view.From + field.Offset;
            int end = Array.IndexOf(view.Bytes, (byte)0, start, field.Size);
            return type.Texts.Decode(view.Bytes, start, end - start);
        }
    }
}
