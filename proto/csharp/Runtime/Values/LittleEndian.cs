namespace Tickwire
{
    /// <summary>Integers in arrays of bytes. On Mono, BinaryPrimitives and its spans take ten times as long.</summary>
    internal static class LittleEndian
    {
        public static int ReadUInt16(byte[] bytes, int at) => bytes[at] | bytes[at + 1] << 8;

        public static ulong Read(byte[] bytes, int at, int size)
        {
            if (size == 2) return (ulong)ReadUInt16(bytes, at);
            if (size == 4) return (uint)(ReadUInt16(bytes, at) | ReadUInt16(bytes, at + 2) << 16);
            ulong value = 0;
            for (int i = size - 1; i >= 0; i--) value = value << 8 | bytes[at + i];
            return value;
        }

        public static void Write(byte[] bytes, int at, int size, ulong value)
        {
            for (int i = 0; i < size; i++, value >>= 8) bytes[at + i] = (byte)value;
        }

        /// <summary>The signed integer that the lowest <paramref name="size"/> bytes stand for.</summary>
        public static long ExtendSign(ulong value, int size)
        {
            int unused = 64 - 8 * size;
            return (long)(value << unused) >> unused;
        }
    }
}
