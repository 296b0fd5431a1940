using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickwire
{
    /// <summary>A field as the server sends it: where it lies in a row, and what its bytes mean.</summary>
    public sealed class RowField
    {
        internal static readonly IReadOnlyDictionary<string, long> NoConstants = new Dictionary<string, long>();

        /// <summary>In the order of <see cref="FieldKind"/>. A size of 0 means that it varies.</summary>
        static readonly string[] KindNames =
            { "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "enum", "entity", "string" };
        static readonly int[] KindSizes = { 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 0, 8, 0 };

        /// <summary>In the order of <see cref="Tickwire.Blend"/>.</summary>
        static readonly string[] BlendNames = { null, "never", "quaternion", "teleport" };

        readonly long[] constantValues;
        readonly long allFlags;

        internal RowField(WireValue description, int offset)
        {
            Name = (string)description["name"] ?? throw TickwireException.Malformed("a field has no name");
            Kind = (FieldKind)Array.IndexOf(KindNames, (string)description["type"]);
            Offset = offset;
            Size = (int)description["size"];
            Low = description["low"].IsNull ? double.NegativeInfinity : (double)description["low"];
            High = description["high"].IsNull ? double.PositiveInfinity : (double)description["high"];
            Step = description["step"].IsNull ? 0 : (double)description["step"];
            Turn = description["turn"].IsNull ? 0 : (double)description["turn"];
            Snap = description["snap"].IsNull ? 0 : (double)description["snap"];
            Blend = (Blend)Math.Max(Array.IndexOf(BlendNames, (string)description["blend"]), 0);
            Constants = description["values"].IsNull
                ? NoConstants
                : description["values"].Entries.ToDictionary(entry => entry.Key, entry => (long)entry.Value);
            constantValues = Constants.Values.ToArray();
            IsFlags = description["flags"].Content as bool? ?? false;
            allFlags = constantValues.Aggregate(0L, (all, value) => all | value);
            if (Kind < 0 || !(Low <= High) || !HasSoundSize())
                throw TickwireException.Malformed($"the field {Name} has an unknown type, or a wrong size or range");
            if (!IsFloat && (Turn != 0 || Snap != 0 || Blend == Blend.Quaternion))
                throw TickwireException.Malformed($"the field {Name} moves as only a float can");
            IsSigned = Kind == FieldKind.Enum
                ? Size == 8 || constantValues.All(value => value < 1L << (8 * Size - 1))
                : Kind >= FieldKind.I8 && Kind <= FieldKind.I64;
        }

        /// <summary>Its path within the type: "x", "pose.x" or "wheels[0].angle".</summary>
        public string Name { get; }

        /// <summary>What it holds.</summary>
        public FieldKind Kind { get; }

        /// <summary>Its bytes in a row. A string holds one byte less of UTF-8.</summary>
        public int Size { get; }

        /// <summary>The least that a number may be; negative infinity if it has no range.</summary>
        public double Low { get; }

        /// <summary>The most that a number may be; infinity if it has no range.</summary>
        public double High { get; }

        /// <summary>If it is not 0, the float travels as a count of these steps from <see cref="Low"/>.</summary>
        public double Step { get; }

        /// <summary>An enum's numbers by their names; otherwise empty.</summary>
        public IReadOnlyDictionary<string, long> Constants { get; }

        /// <summary>Whether it is an enum whose constants are bits that combine.</summary>
        public bool IsFlags { get; }

        internal int Offset { get; }

        internal Blend Blend { get; }

        /// <summary>For an angle, how much there is in a turn; otherwise 0.</summary>
        internal double Turn { get; }

        /// <summary>If it is not 0, a larger change between two frames makes the whole row jump.</summary>
        internal double Snap { get; }

        /// <summary>The four fields of the quaternion that this is a part of, or null.</summary>
        internal RowField[] Quaternion { get; set; }

        internal bool IsFloat => Kind == FieldKind.F32 || Kind == FieldKind.F64;

        /// <summary>An enum is signed, unless one of its constants needs the top bit.</summary>
        internal bool IsSigned { get; }

        internal static string NameOf(FieldKind kind) => KindNames[(int)kind];

        internal bool HasConstant(long value) => Array.IndexOf(constantValues, value) >= 0;

        internal bool IsEnumValue(long value) => IsFlags ? (value & ~allFlags) == 0 : HasConstant(value);

        /// <summary>The bits of an unsigned 64-bit field come back as they are.</summary>
        internal long GetInteger(byte[] bytes, int row)
        {
            ulong bits = LittleEndian.Read(bytes, row + Offset, Size);
            return IsSigned ? LittleEndian.ExtendSign(bits, Size) : (long)bits;
        }

        internal bool Differs(byte[] bytes, int row, int otherRow)
        {
            for (int at = Offset; at < Offset + Size; at++)
                if (bytes[row + at] != bytes[otherRow + at]) return true;
            return false;
        }

        internal double GetFloat(byte[] bytes, int row)
        {
            long bits = (long)LittleEndian.Read(bytes, row + Offset, Size);
            if (Step != 0) return Low + bits * Step;
            return Size == 4 ? BitConverter.Int32BitsToSingle((int)bits) : BitConverter.Int64BitsToDouble(bits);
        }

        /// <summary>The nearest step within the range. A step that does not divide it stops short of its end.</summary>
        internal ulong Quantize(double number)
        {
            double lastStep = Math.Floor((High - Low) / Step + 1e-6);
            return (ulong)(Math.Min(Math.Max((number - Low) / Step, 0), lastStep) + 0.5);
        }

        bool HasSoundSize()
        {
            bool narrow = Size == 1 || Size == 2 || Size == 4;
            if (Step != 0) return narrow && IsFloat && Step > 0 && double.IsFinite(High - Low + Step);
            if (Kind == FieldKind.Enum) return narrow || Size == 8;
            return Kind == FieldKind.String ? Size > 0 && Size <= RowType.MaxSize : Size == KindSizes[(int)Kind];
        }
    }
}
