using System.Linq;

namespace Tickwire
{
    /// <summary>
    /// Rows as maps from the fields' paths, for programs that have no generated types. An enum is its name, and a
    /// buffer an array of maps.
    /// </summary>
    internal static class UntypedRows
    {
        public static WireValue Read(RowType type, in RowView view)
        {
            if (view.Bytes == null) return WireValue.Null;
            if (type.MaxItems == 0) return ReadItem(type, view);
            var items = new WireValue[view.ItemCount];
            for (int i = 0; i < items.Length; i++) items[i] = ReadItem(type, view.Item(type, i));
            return WireValue.Array(items);
        }

        /// <summary>
        /// Fields that are left out are zero. Throws an "invalid" for one that is unknown or does not fit.
        /// </summary>
        public static void Write(RowType type, WireValue values, byte[] bytes, int row)
        {
            values = values ?? WireValue.Null;
            string stranger = values.IsNull
                ? null
                : values.Entries.Keys.Except(type.Fields.Select(field => field.Name)).FirstOrDefault();
            if (stranger != null) throw new TickwireException("invalid", $"{type} has no field {stranger}");

            var writer = new RowWriter(type, type.FieldArray, bytes, row);
            foreach (RowField field in type.FieldArray) writer.WriteValue(values[field.Name]);
        }

        static WireValue ReadItem(RowType type, in RowView view)
        {
            var reader = new RowReader(type, type.FieldArray, view);
            var values = new WireValue();
            foreach (RowField field in type.FieldArray) values[field.Name] = ReadField(field, ref reader);
            return values;
        }

        static WireValue ReadField(RowField field, ref RowReader reader)
        {
            if (field.Kind == FieldKind.Bool) return reader.ReadBool();
            if (field.Kind == FieldKind.String) return reader.ReadString();
            if (field.Kind == FieldKind.Enum) return NameConstant(field, reader.ReadInt64());
            if (field.IsFloat) return reader.ReadDouble();
            if (field.IsSigned) return reader.ReadInt64();
            return reader.ReadUInt64();
        }

        static WireValue NameConstant(RowField field, long value)
        {
            if (!field.HasConstant(value)) return value;
            return field.Constants.First(constant => constant.Value == value).Key;
        }
    }
}
