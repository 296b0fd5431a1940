using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Tickwire
{
    /// <summary>
    /// A value of any shape, as in JSON: a method's parameters and result, or a row that is read without generated
    /// types. <c>new WireValue { ["ticks"] = 60 }</c> makes a map, and a cast takes a value out:
    /// <c>(long)info["tick"]</c>.
    /// </summary>
    /// <remarks>A cast that does not fit throws <see cref="InvalidCastException"/>.</remarks>
    public sealed class WireValue
    {
        /// <summary>Nil, which is also what a map gives for a key that it lacks.</summary>
        public static readonly WireValue Null = new WireValue(null);

        /// <summary>Makes an empty map.</summary>
        public WireValue() : this(new Dictionary<string, WireValue>())
        {
        }

        WireValue(object content)
        {
            Content = content;
        }

        /// <summary>Null, a bool, long, ulong above long's range, double, string, byte[], list or dictionary.</summary>
        internal object Content { get; }

        /// <summary>Whether this is nil.</summary>
        public bool IsNull => Content == null;

        /// <summary>The elements of an array.</summary>
        public IReadOnlyList<WireValue> Items => As<List<WireValue>>("an array");

        /// <summary>The entries of a map.</summary>
        public IReadOnlyDictionary<string, WireValue> Entries => As<Dictionary<string, WireValue>>("a map");

        /// <summary>An element of an array.</summary>
        public WireValue this[int index] => Items[index];

        /// <summary>An entry of a map. Reading one that is missing, or any of nil, gives <see cref="Null"/>.</summary>
        public WireValue this[string key]
        {
            get => !IsNull && Entries.TryGetValue(key, out WireValue value) ? value : Null;
            set => As<Dictionary<string, WireValue>>("a map")[key] = value ?? Null;
        }

        /// <summary>Makes an array.</summary>
        public static WireValue Array(params WireValue[] items) =>
            new WireValue(items.Select(item => item ?? Null).ToList());

        /// <summary>Wraps true or false.</summary>
        public static implicit operator WireValue(bool value) => new WireValue(value);

        /// <summary>Wraps an integer.</summary>
        public static implicit operator WireValue(int value) => new WireValue((long)value);

        /// <summary>Wraps an integer.</summary>
        public static implicit operator WireValue(uint value) => new WireValue((long)value);

        /// <summary>Wraps an integer.</summary>
        public static implicit operator WireValue(long value) => new WireValue(value);

        /// <summary>Wraps an integer, such as an entity's id.</summary>
        public static implicit operator WireValue(ulong value) =>
            value <= long.MaxValue ? new WireValue((long)value) : new WireValue(value);

        /// <summary>Wraps a float.</summary>
        public static implicit operator WireValue(double value) => new WireValue(value);

        /// <summary>Wraps a string; null becomes nil.</summary>
        public static implicit operator WireValue(string value) => new WireValue(value);

        /// <summary>Wraps bytes, without copying them; null becomes nil.</summary>
        public static implicit operator WireValue(byte[] value) => new WireValue(value);

        /// <summary>Takes true or false.</summary>
        public static explicit operator bool(WireValue value) => value.As<bool>("true or false");

        /// <summary>Takes a whole number.</summary>
        public static explicit operator int(WireValue value) => (int)value.AsWhole(int.MinValue, int.MaxValue);

        /// <summary>Takes a whole number, also from the decimal string that stands for a large one.</summary>
        public static explicit operator long(WireValue value) => (long)value.AsWhole(long.MinValue, long.MaxValue);

        /// <summary>Takes a whole number, also from the decimal string that stands for a large one.</summary>
        public static explicit operator ulong(WireValue value) => (ulong)value.AsWhole(0, ulong.MaxValue);

        /// <summary>Takes any number.</summary>
        public static explicit operator double(WireValue value) =>
            value.IsNumber ? Convert.ToDouble(value.Content) : throw value.IsNot("a number");

        /// <summary>Takes a string, or null from nil.</summary>
        public static explicit operator string(WireValue value) => value.IsNull ? null : value.As<string>("a string");

        /// <summary>Takes bytes, such as a packed column.</summary>
        public static explicit operator byte[](WireValue value) => value.As<byte[]>("bytes");

        /// <summary>The value as JSON, but for bytes and for floats that are not finite.</summary>
        public override string ToString()
        {
            if (Content is Dictionary<string, WireValue>)
                return "{" + string.Join(", ", Entries.Select(pair => $"{Json.Quote(pair.Key)}: {pair.Value}")) + "}";
            if (Content is List<WireValue>) return "[" + string.Join(", ", Items) + "]";
            if (Content is string text) return Json.Quote(text);
            if (Content is byte[] bytes) return $"<{bytes.Length} bytes>";
            if (Content is bool) return (bool)Content ? "true" : "false";
            if (Content is double) return ((double)Content).ToString("R", CultureInfo.InvariantCulture);
            return IsNull ? "null" : Convert.ToString(Content, CultureInfo.InvariantCulture);
        }

        internal bool IsNumber => Content is long || Content is ulong || Content is double;

        internal static WireValue Wrap(List<WireValue> items) => new WireValue(items);

        /// <summary>A decimal holds every 64-bit integer, signed or not.</summary>
        internal bool TryGetWhole(out decimal whole)
        {
            whole = 0;
            if (Content is string text)
                return decimal.TryParse(text, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out whole);
            if (!(Content is double))
            {
                if (IsNumber) whole = Convert.ToDecimal(Content);
                return IsNumber;
            }
            double number = (double)Content;
            if (Math.Floor(number) != number || Math.Abs(number) >= long.MaxValue) return false;
            whole = (long)number;
            return true;
        }

        decimal AsWhole(decimal least, decimal most)
        {
            if (TryGetWhole(out decimal whole) && whole >= least && whole <= most) return whole;
            throw IsNot($"a whole number from {least} to {most}");
        }

        T As<T>(string wanted) => Content is T ? (T)Content : throw IsNot(wanted);

        InvalidCastException IsNot(string wanted) => new InvalidCastException($"{this} is not {wanted}");
    }
}
