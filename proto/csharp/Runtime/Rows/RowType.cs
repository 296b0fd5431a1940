using System.Collections.Generic;
using System.Linq;

namespace Tickwire
{
    /// <summary>A type as the server sends it. A row is one value of it: the fields' bytes, with no padding.</summary>
    public sealed class RowType
    {
        internal const int MaxSize = 4096;
        const int MaxFields = 1024;

        /// <summary>The same as <see cref="Fields"/>, without the cost of an interface.</summary>
        internal readonly RowField[] FieldArray;

        /// <summary>Those whose change can make the whole row jump.</summary>
        internal readonly RowField[] JumpFields;

        readonly int[] terminators;

        internal RowType(WireValue description, int index, TextCache texts)
        {
            Name = (string)description["name"] ?? throw TickwireException.Malformed("a type has no name");
            Index = index;
            Texts = texts;
            MaxItems = description["max_items"].IsNull ? 0 : (int)description["max_items"];
            IsOwnerOnly = !description["owner_only"].IsNull && (bool)description["owner_only"];

            IReadOnlyList<WireValue> fields = description["fields"].Items;
            if (fields.Count > MaxFields) throw TickwireException.Malformed($"{Name} has too many fields");
            FieldArray = new RowField[fields.Count];
            for (int i = 0; i < fields.Count; i++)
            {
                FieldArray[i] = new RowField(fields[i], Size);
                Size += FieldArray[i].Size;
            }
            if (Size != (int)description["size"] || Size > MaxSize || MaxItems < 0 || MaxItems > ushort.MaxValue)
                throw TickwireException.Malformed($"{Name} has a wrong size");
            terminators = FieldArray.Where(field => field.Kind == FieldKind.String)
                .Select(field => field.Offset + field.Size - 1).ToArray();
            JumpFields = FieldArray.Where(field => field.Snap != 0 || field.Blend == Blend.Teleport).ToArray();
            GroupQuaternions();
        }

        /// <summary>Its name in the module.</summary>
        public string Name { get; }

        /// <summary>In order, with structs and arrays spelled out. A tag has none.</summary>
        public IReadOnlyList<RowField> Fields => FieldArray;

        /// <summary>The bytes of a row, or of one element of a buffer.</summary>
        public int Size { get; }

        /// <summary>For a buffer, the most elements that are sent; otherwise 0.</summary>
        public int MaxItems { get; }

        /// <summary>Whether only the player who owns an entity gets this component.</summary>
        public bool IsOwnerOnly { get; }

        /// <summary>Its place in the schema's list, by which frames name it.</summary>
        internal int Index { get; }

        internal TextCache Texts { get; }

        /// <summary>Whether a generated type stands for this one.</summary>
        public bool Is<T>() where T : struct, IRow => default(T).Type.Name == Name;

        /// <summary>Its name.</summary>
        public override string ToString() => Name;

        /// <summary>
        /// The bytes of the row that starts at <paramref name="at"/>. Throws unless it is whole and sound.
        /// </summary>
        internal int Measure(byte[] bytes, int at, int end)
        {
            int header = MaxItems > 0 ? 2 : 0;
            int count = header == 0 || end - at < header ? 1 : LittleEndian.ReadUInt16(bytes, at);
            int size = header + count * Size;
            if (size > end - at) throw TickwireException.Malformed($"a row of {Name} is cut short");
            if (header > 0 && count > MaxItems) throw TickwireException.Malformed($"{Name} has too many elements");
            foreach (int terminator in terminators)
            {
                for (int item = at + header; item < at + size; item += Size)
                    if (bytes[item + terminator] != 0)
                        throw TickwireException.Malformed($"a string in {Name} has no end");
            }
            return size;
        }

        void GroupQuaternions()
        {
            for (int i = 0; i < FieldArray.Length; i++)
            {
                if (FieldArray[i].Blend != Blend.Quaternion || FieldArray[i].Quaternion != null) continue;
                RowField[] parts = FieldArray.Skip(i).Take(Blending.QuaternionSize).ToArray();
                if (parts.Count(part => part.Blend == Blend.Quaternion) < Blending.QuaternionSize)
                    throw TickwireException.Malformed($"a quaternion of {Name} is not four floats");
                foreach (RowField part in parts) part.Quaternion = parts;
            }
        }
    }
}
