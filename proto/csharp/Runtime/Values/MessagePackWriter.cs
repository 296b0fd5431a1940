using System;
using System.Collections.Generic;
using System.Text;

namespace Tickwire
{
    /// <summary>
    /// Writes one message after another into a buffer that it keeps, each value in its shortest form.
    /// </summary>
    internal sealed class MessagePackWriter
    {
        byte[] bytes = new byte[256];
        int length;

        /// <summary>What was written since <see cref="Clear"/>. It lasts until the next write.</summary>
        public ArraySegment<byte> Message => new ArraySegment<byte>(bytes, 0, length);

        public void Clear() => length = 0;

        public void WriteArrayHeader(int count) => WriteCollectionHeader(0x90, 0xdc, count);

        public void WriteUnsigned(ulong value)
        {
            if (value <= 0x7f) WriteHeader((int)value, 0, 0);
            else if (value <= uint.MaxValue) WriteSizedHeader(0xcc, (uint)value);
            else WriteHeader(0xcf, value, 8);
        }

        public void WriteDouble(double value) => WriteHeader(0xcb, (ulong)BitConverter.DoubleToInt64Bits(value), 8);

        /// <summary>Null becomes nil.</summary>
        public void WriteString(string text)
        {
            if (text == null)
            {
                WriteHeader(0xc0, 0, 0);
                return;
            }
            int size = Encoding.UTF8.GetByteCount(text);
            if (size < 32) WriteHeader(0xa0 | size, 0, 0);
            else WriteSizedHeader(0xd9, (uint)size);
            int start = Append(size);
            Encoding.UTF8.GetBytes(text, 0, text.Length, bytes, start);
        }

        public void WriteBinary(byte[] source, int offset, int size)
        {
            WriteSizedHeader(0xc4, (uint)size);
            int start = Append(size);
            Buffer.BlockCopy(source, offset, bytes, start, size);
        }

        public void WriteValue(WireValue value)
        {
            object content = value.Content;
            if (content is Dictionary<string, WireValue> map) WriteMap(map);
            else if (content is List<WireValue> items) WriteArray(items);
            else if (content is byte[] binary) WriteBinary(binary, 0, binary.Length);
            else if (content is bool) WriteHeader((bool)content ? 0xc3 : 0xc2, 0, 0);
            else if (content is double) WriteDouble((double)content);
            else if (content is long && (long)content < 0) WriteHeader(0xd3, (ulong)(long)content, 8);
            else if (value.IsNumber) WriteUnsigned((ulong)value);
            else WriteString((string)content);
        }

        void WriteArray(List<WireValue> items)
        {
            WriteArrayHeader(items.Count);
            foreach (WireValue item in items) WriteValue(item);
        }

        void WriteMap(Dictionary<string, WireValue> map)
        {
            WriteCollectionHeader(0x80, 0xde, map.Count);
            foreach (KeyValuePair<string, WireValue> entry in map)
            {
                WriteString(entry.Key);
                WriteValue(entry.Value);
            }
        }

        void WriteCollectionHeader(int shortCode, int code16, int count)
        {
            if (count < 16) WriteHeader(shortCode | count, 0, 0);
            else if (count <= ushort.MaxValue) WriteHeader(code16, (ulong)count, 2);
            else WriteHeader(code16 + 1, (ulong)count, 4);
        }

        /// <summary>For the families whose codes for 8, 16 and 32 bits follow one another.</summary>
        void WriteSizedHeader(int code8, uint value)
        {
            if (value <= byte.MaxValue) WriteHeader(code8, value, 1);
            else if (value <= ushort.MaxValue) WriteHeader(code8 + 1, value, 2);
            else WriteHeader(code8 + 2, value, 4);
        }

        void WriteHeader(int code, ulong value, int size)
        {
            int start = Append(1 + size);
            bytes[start] = (byte)code;
            for (int i = size; i > 0; i--, value >>= 8) bytes[start + i] = (byte)value;
        }

        /// <summary>Makes room, which may replace the buffer, and returns where it starts.</summary>
        int Append(int size)
        {
            if (length + size > bytes.Length) Array.Resize(ref bytes, 2 * (length + size));
            length += size;
            return length - size;
        }
    }
}
