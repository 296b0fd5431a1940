namespace Tickwire
{
    /// <summary>A row, or a moment between two rows that lie in one array.</summary>
    internal readonly struct RowView
    {
        /// <summary>Null if there is no row.</summary>
        public readonly byte[] Bytes;
        public readonly int From;
        public readonly int To;

        /// <summary>How far the moment is from the first row to the second; 0 if there is only one.</summary>
        public readonly double Fraction;

        public RowView(byte[] bytes, int from, int to = 0, double fraction = 0)
        {
            Bytes = bytes;
            From = from;
            To = to;
            Fraction = fraction;
        }

        /// <summary>For a buffer's row: its number of elements.</summary>
        public int ItemCount => Bytes == null ? 0 : LittleEndian.ReadUInt16(Bytes, From);

        /// <summary>For a buffer's row: one element. Buffers are not interpolated.</summary>
        public RowView Item(RowType type, int index) => new RowView(Bytes, From + 2 + index * type.Size);
    }
}
