using System;
using System.Collections.Generic;
using System.Text;

namespace Tickwire
{
    /// <summary>
    /// Reads the MessagePack that a server sends, which has no extension types. Whatever is cut short or of another
    /// type than asked for throws a "bad_frame". Only strings and <see cref="ReadValue()"/> allocate.
    /// </summary>
    internal struct MessagePackReader
    {
        const int MaxDepth = 64;

        readonly byte[] bytes;
        readonly int end;
        int at;

        public MessagePackReader(ArraySegment<byte> message)
        {
            bytes = message.Array;
            at = message.Offset;
            end = message.Offset + message.Count;
        }

        /// <summary>Takes a nil, if that is what comes next.</summary>
        public bool TryReadNil()
        {
            if (Peek() != 0xc0) return false;
            at++;
            return true;
        }

        public bool ReadBool()
        {
            byte code = bytes[Take(1)];
            return code == 0xc2 || code == 0xc3 ? code == 0xc3 : throw Expected("true or false");
        }

        /// <summary>An integer or a whole float, from 0 to 2^53: an id, an index, a tick.</summary>
        public long ReadCount()
        {
            double number = ReadNumber();
            if (number >= 0 && number <= 1L << 53 && Math.Floor(number) == number) return (long)number;
            throw Expected("a whole number");
        }

        public double ReadNumber()
        {
            byte code = bytes[Take(1)];
            if (code == 0xca) return BitConverter.Int32BitsToSingle((int)ReadBigEndian(4));
            if (code == 0xcb) return BitConverter.Int64BitsToDouble((long)ReadBigEndian(8));
            return code == 0xcf ? (double)ReadBigEndian(8) : ReadSigned(code);
        }

        public string ReadString()
        {
            byte code = bytes[Take(1)];
            if (!IsString(code)) throw Expected("a string");
            int length = code <= 0xbf ? code & 0x1f : ReadLength(1 << (code - 0xd9));
            return Encoding.UTF8.GetString(bytes, Take(length), length);
        }

        /// <summary>A part of the message itself, not a copy.</summary>
        public ArraySegment<byte> ReadBinary()
        {
            byte code = bytes[Take(1)];
            if (!IsBinary(code)) throw Expected("bytes");
            int length = ReadLength(1 << (code - 0xc4));
            return new ArraySegment<byte>(bytes, Take(length), length);
        }

        /// <summary>
        /// Returns the number of elements that follow, which must be at least <paramref name="least"/>.
        /// </summary>
        public int ReadArrayHeader(int least = 0)
        {
            byte code = bytes[Take(1)];
            if (!IsArray(code)) throw Expected("an array");
            int count = code <= 0x9f ? code & 0x0f : ReadLength(code == 0xdc ? 2 : 4);
            return count >= least ? count : throw Expected($"an array of {least} elements");
        }

        public WireValue ReadValue() => ReadValue(0);

        /// <summary>Passes over values, such as the elements that a later release has appended to an array.</summary>
        public void Skip(long count)
        {
            for (; count > 0; count--)
            {
                byte code = Peek();
                if (IsArray(code)) count += ReadArrayHeader();
                else if (IsMap(code)) count += 2L * ReadMapHeader();
                else if (IsBinary(code)) ReadBinary();
                else if (IsString(code)) ReadString();
                else if (code == 0xc0 || code == 0xc2 || code == 0xc3) at++;
                else ReadNumber();
            }
        }

        public void ExpectEnd()
        {
            if (at != end) throw Expected("the end of the message");
        }

        static bool IsMap(byte code) => (code & 0xf0) == 0x80 || code == 0xde || code == 0xdf;

        static bool IsArray(byte code) => (code & 0xf0) == 0x90 || code == 0xdc || code == 0xdd;

        static bool IsString(byte code) => (code & 0xe0) == 0xa0 || (code >= 0xd9 && code <= 0xdb);

        static bool IsBinary(byte code) => code >= 0xc4 && code <= 0xc6;

        static TickwireException Expected(string wanted) => TickwireException.Malformed("expected " + wanted);

        WireValue ReadValue(int depth)
        {
            if (depth > MaxDepth) throw Expected($"at most {MaxDepth} levels of nesting");
            byte code = Peek();
            if (TryReadNil()) return WireValue.Null;
            if (IsArray(code)) return ReadArray(depth);
            if (IsMap(code)) return ReadMap(depth);
            if (IsString(code)) return ReadString();
            if (IsBinary(code)) return ReadBinary().AsSpan().ToArray();
            if (code == 0xc2 || code == 0xc3) return ReadBool();
            if (code == 0xca || code == 0xcb) return ReadNumber();
            at++;
            if (code == 0xcf) return ReadBigEndian(8);
            return ReadSigned(code);
        }

        WireValue ReadArray(int depth)
        {
            var items = new List<WireValue>();
            for (int left = ReadArrayHeader(); left > 0; left--) items.Add(ReadValue(depth + 1));
            return WireValue.Wrap(items);
        }

        WireValue ReadMap(int depth)
        {
            var map = new WireValue();
            for (int left = ReadMapHeader(); left > 0; left--)
            {
                string key = ReadString();
                map[key] = ReadValue(depth + 1);
            }
            return map;
        }

        int ReadMapHeader()
        {
            byte code = bytes[Take(1)];
            return code <= 0x8f ? code & 0x0f : ReadLength(code == 0xde ? 2 : 4);
        }

        /// <summary>Any integer but an unsigned one of 64 bits.</summary>
        long ReadSigned(byte code)
        {
            if (code <= 0x7f || code >= 0xe0) return (sbyte)code;
            if (code >= 0xcc && code <= 0xce) return (long)ReadBigEndian(1 << (code - 0xcc));
            if (code < 0xd0 || code > 0xd3) throw Expected("a number");
            int size = 1 << (code - 0xd0);
            return LittleEndian.ExtendSign(ReadBigEndian(size), size);
        }

        /// <summary>No length or count can be above the bytes that are left.</summary>
        int ReadLength(int size)
        {
            ulong length = ReadBigEndian(size);
            return length <= (ulong)(end - at) ? (int)length : throw Expected("more bytes");
        }

        ulong ReadBigEndian(int size)
        {
            ulong value = 0;
            for (int next = Take(size); next < at; next++) value = value << 8 | bytes[next];
            return value;
        }

        byte Peek() => at < end ? bytes[at] : throw Expected("more bytes");

        /// <summary>Moves past so many bytes, and returns where they start.</summary>
        int Take(int size)
        {
            if (size > end - at) throw Expected("more bytes");
            at += size;
            return at - size;
        }
    }
}
