using System;
using System.Linq;
using System.Text;

namespace Tickwire
{
    /// <summary>
    /// Takes a generated type's fields, one after another. See <see cref="IRow.Write"/>. A quantised float is clamped
    /// to its range. Any other value that does not fit throws a <see cref="TickwireException"/> of the kind "invalid".
    /// </summary>
    public struct RowWriter
    {
        readonly RowType type;
        readonly RowField[] fields;
        readonly byte[] bytes;
        readonly int row;
        int next;

        internal RowWriter(RowType type, RowField[] fields, byte[] bytes, int row)
        {
            this.type = type;
            this.fields = fields;
            this.bytes = bytes;
            this.row = row;
            next = 0;
        }

        /// <summary>The one that the next call writes.</summary>
        RowField Field => fields[next];

        /// <summary>Writes a bool.</summary>
        public void WriteBool(bool value) => Put(value ? 1UL : 0UL);

        /// <summary>Writes a signed integer of any size, or an enum.</summary>
        public void WriteInt64(long value)
        {
            if (Field.Kind == FieldKind.Enum && !Field.IsEnumValue(value)) throw Misfit(OneOfTheConstants(), value);
            if (!Field.IsFlags) CheckRange(value);
            bool fits = Field.IsSigned
                ? LittleEndian.ExtendSign((ulong)value, Field.Size) == value
                : value >= 0 && (Field.Size == 8 || value >> (8 * Field.Size) == 0);
            if (!fits) throw Misfit(AWholeNumber(), value);
            Put((ulong)value);
        }

        /// <summary>Writes an unsigned integer of any size, or an entity.</summary>
        public void WriteUInt64(ulong value)
        {
            if (value <= long.MaxValue)
            {
                WriteInt64((long)value);
                return;
            }
            CheckRange(value);
            if (Field.IsSigned || Field.Size < 8) throw Misfit(AWholeNumber(), value);
            Put(value);
        }

        /// <summary>Writes a float of either size.</summary>
        public void WriteDouble(double value)
        {
            if (!double.IsFinite(value)) throw Misfit("a finite number", value);
            if (Field.Step != 0)
            {
                Put(Field.Quantize(value));
                return;
            }
            CheckRange(value);
            if (Field.Kind == FieldKind.F64) Put((ulong)BitConverter.DoubleToInt64Bits(value));
            else if (float.IsFinite((float)value)) Put((ulong)BitConverter.SingleToInt32Bits((float)value));
            else throw Misfit("within the range of f32", value);
        }

        /// <summary>Writes a string. Null stands for an empty one.</summary>
        public void WriteString(string value)
        {
            string text = value ?? "";
            if (text.IndexOf('\0') >= 0 || Encoding.UTF8.GetByteCount(text) >= Field.Size)
                throw Misfit($"a string of at most {Field.Size - 1} bytes", text);
            Array.Clear(bytes, row + Field.Offset, Field.Size);
            Encoding.UTF8.GetBytes(text, 0, text.Length, bytes, row + Field.Offset);
            next++;
        }

        /// <summary>Writes zero, or the nearest to it that the server takes.</summary>
        internal void WriteDefault()
        {
            double nearest = Math.Min(Math.Max(0, Field.Low), Field.High);
            if (Field.Kind == FieldKind.String) WriteString("");
            else if (Field.IsFloat) WriteDouble(nearest);
            else if (Field.Kind != FieldKind.Enum)
                WriteInt64((long)(Math.Sign(nearest) * Math.Ceiling(Math.Abs(nearest))));
            else WriteInt64(Field.IsEnumValue(0) ? 0 : Field.Constants.Values.FirstOrDefault());
        }

        /// <summary>Writes a value of any shape: an enum by its name, and flags also as a number.</summary>
        internal void WriteValue(WireValue value)
        {
            if (value.IsNull) WriteDefault();
            else if (Field.Kind == FieldKind.Enum && !(Field.IsFlags && value.IsNumber))
                WriteInt64(FindConstant(value));
            else if (Field.Kind == FieldKind.Bool)
                WriteBool(value.Content as bool? ?? throw Misfit("true or false", value));
            else if (Field.Kind == FieldKind.String)
                WriteString(value.Content as string ?? throw Misfit("a string", value));
            else if (Field.IsFloat)
                WriteDouble(value.IsNumber ? (double)value : throw Misfit("a finite number", value));
            else if (!value.TryGetWhole(out decimal whole) || whole < long.MinValue || whole > ulong.MaxValue)
                throw Misfit(AWholeNumber(), value);
            else if (whole < 0) WriteInt64((long)whole);
            else WriteUInt64((ulong)whole);
        }

        long FindConstant(WireValue value) =>
            value.Content is string name && Field.Constants.TryGetValue(name, out long number)
                ? number
                : throw Misfit(OneOfTheConstants(), value);

        void CheckRange(double value)
        {
            // As floats, since 0.1f is above 0.1.
            bool outside = Field.Kind == FieldKind.F32
                ? (float)value < (float)Field.Low || (float)value > (float)Field.High
                : value < Field.Low || value > Field.High;
            if (outside) throw Misfit(FormattableString.Invariant($"from {Field.Low} to {Field.High}"), value);
        }

        void Put(ulong bits)
        {
            LittleEndian.Write(bytes, row + Field.Offset, Field.Size, bits);
            next++;
        }

        string OneOfTheConstants() => (Field.IsFlags ? "any of " : "one of ") + string.Join(", ", Field.Constants.Keys);

        string AWholeNumber() => "a whole number that fits " + RowField.NameOf(Field.Kind);

        TickwireException Misfit(string wanted, WireValue given) =>
            new TickwireException("invalid", $"{type}.{Field.Name} must be {wanted}, not {given}");
    }
}
