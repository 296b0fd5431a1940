using System;
using System.Collections.Generic;
using System.Text;

namespace Tickwire
{
    /// <summary>
    /// The strings that rows have held, by their bytes, so that a name that is drawn each frame is no garbage.
    /// </summary>
    internal sealed class TextCache : IEqualityComparer<ArraySegment<byte>>
    {
        const int MaxStrings = 8192;

        readonly Dictionary<ArraySegment<byte>, string> strings;

        public TextCache()
        {
            strings = new Dictionary<ArraySegment<byte>, string>(this);
        }

        public string Decode(byte[] bytes, int start, int length)
        {
            var key = new ArraySegment<byte>(bytes, start, length);
            if (strings.TryGetValue(key, out string text)) return text;
            if (strings.Count == MaxStrings) strings.Clear();
            text = Encoding.UTF8.GetString(bytes, start, length);
            strings.Add(new ArraySegment<byte>(key.AsSpan().ToArray()), text);
            return text;
        }

        bool IEqualityComparer<ArraySegment<byte>>.Equals(ArraySegment<byte> left, ArraySegment<byte> right) =>
            left.AsSpan().SequenceEqual(right.AsSpan());

        /// <summary>FNV-1a.</summary>
        int IEqualityComparer<ArraySegment<byte>>.GetHashCode(ArraySegment<byte> text)
        {
            uint hash = 2166136261;
            for (int i = 0; i < text.Count; i++) hash = (hash ^ text.Array[text.Offset + i]) * 16777619;
            return (int)hash;
        }
    }
}
