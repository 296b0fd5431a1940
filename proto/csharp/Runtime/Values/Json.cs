using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;

namespace Tickwire
{
    /// <summary>Reads the JSON that a host answers over HTTP, and quotes strings for it.</summary>
    internal sealed class Json
    {
        const int MaxDepth = 64;
        const string Escapes = "\"\\/bfnrt";
        const string Escaped = "\"\\/\b\f\n\r\t";

        readonly string text;
        int at;

        Json(string text)
        {
            this.text = text;
        }

        public static string Quote(string text) => "\"" + string.Concat(text.Select(Escape)) + "\"";

        /// <summary>
        /// Throws <see cref="FormatException"/> for anything but one value. Every number becomes a double.
        /// </summary>
        public static WireValue Parse(string text)
        {
            var reader = new Json(text);
            WireValue value = reader.ReadValue(0);
            reader.SkipSpace();
            return reader.at == text.Length ? value : throw reader.Fail();
        }

        static string Escape(char letter) =>
            letter < ' ' || letter == '"' || letter == '\\' ? $"\\u{(int)letter:x4}" : letter.ToString();

        WireValue ReadValue(int depth)
        {
            if (depth > MaxDepth) throw Fail();
            if (TryTake("{")) return ReadMap(depth);
            if (TryTake("[")) return ReadArray(depth);
            if (TryTake("\"")) return ReadRestOfString();
            if (TryTake("null")) return WireValue.Null;
            if (TryTake("true")) return true;
            if (TryTake("false")) return false;
            int start = at;
            while (at < text.Length && "+-.0123456789Ee".IndexOf(text[at]) >= 0) at++;
            string digits = text.Substring(start, at - start);
            return double.TryParse(digits, NumberStyles.Float, CultureInfo.InvariantCulture, out double number)
                ? number
                : throw Fail();
        }

        WireValue ReadMap(int depth)
        {
            var map = new WireValue();
            for (bool first = true; !TryTake("}"); first = false)
            {
                if (!first) Take(",");
                Take("\"");
                string key = ReadRestOfString();
                Take(":");
                map[key] = ReadValue(depth + 1);
            }
            return map;
        }

        WireValue ReadArray(int depth)
        {
            var items = new List<WireValue>();
            while (!TryTake("]"))
            {
                if (items.Count > 0) Take(",");
                items.Add(ReadValue(depth + 1));
            }
            return WireValue.Wrap(items);
        }

        string ReadRestOfString()
        {
            var letters = new StringBuilder();
            for (char letter = Next(); letter != '"'; letter = Next())
                letters.Append(letter == '\\' ? ReadEscape() : letter);
            return letters.ToString();
        }

        char ReadEscape()
        {
            char letter = Next();
            if (letter != 'u') return Escapes.IndexOf(letter) >= 0 ? Escaped[Escapes.IndexOf(letter)] : throw Fail();
            var digits = new string(new[] { Next(), Next(), Next(), Next() });
            return (char)ushort.Parse(digits, NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture);
        }

        char Next() => at < text.Length ? text[at++] : throw Fail();

        void Take(string word)
        {
            if (!TryTake(word)) throw Fail();
        }

        bool TryTake(string word)
        {
            SkipSpace();
            if (string.CompareOrdinal(text, at, word, 0, word.Length) != 0) return false;
            at += word.Length;
            return true;
        }

        void SkipSpace()
        {
            while (at < text.Length && char.IsWhiteSpace(text[at])) at++;
        }

        FormatException Fail() => new FormatException($"not JSON, at character {at}");
    }
}
