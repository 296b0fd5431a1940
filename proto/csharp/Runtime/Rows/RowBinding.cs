using System.Collections.Generic;
using System.Linq;

namespace Tickwire
{
    /// <summary>Joins a generated type to the server's type of that name, field by field.</summary>
    internal sealed class RowBinding
    {
        public readonly RowRoles Role;
        public readonly RowType Type;

        /// <summary>The binding of the same generated type in another role, or null.</summary>
        public readonly RowBinding Next;

        /// <summary>The server's field for each of the generated type's.</summary>
        readonly RowField[] fields;

        /// <summary>The server's fields that the generated type does not know.</summary>
        readonly RowField[] added;

        /// <summary>Throws a "mismatch" if the generated type would misread the server's.</summary>
        public RowBinding(GameType expected, RowRoles role, RowType sent, RowBinding next)
        {
            Role = role;
            Type = sent;
            Next = next;
            if (sent.MaxItems > 0 != (role == RowRoles.Buffer))
                throw Mismatch($"{sent} is {(sent.MaxItems > 0 ? "a" : "no")} buffer on the server");
            fields = expected.Fields.Select(Match).ToArray();
            added = sent.Fields.Except(fields).ToArray();
        }

        public T Read<T>(in RowView view) where T : struct, IRow
        {
            var reader = new RowReader(Type, fields, view);
            T value = default(T);
            value.Read(ref reader);
            return value;
        }

        /// <summary>Throws an "invalid" if a field does not fit.</summary>
        public void Write<T>(T value, byte[] bytes, int row) where T : struct, IRow
        {
            var writer = new RowWriter(Type, fields, bytes, row);
            value.Write(ref writer);
            var filler = new RowWriter(Type, added, bytes, row);
            for (int i = 0; i < added.Length; i++) filler.WriteDefault();
        }

        static TickwireException Mismatch(string cause) =>
            new TickwireException("mismatch", cause + "; generate the client's types again");

        RowField Match(GameField expected)
        {
            string path = $"{Type}.{expected.Name}";
            RowField sent = Type.Fields.FirstOrDefault(field => field.Name == expected.Name);
            if (sent == null) throw Mismatch($"the server has no field {path}");
            if (sent.Kind != expected.Kind)
            {
                string there = RowField.NameOf(sent.Kind), here = RowField.NameOf(expected.Kind);
                throw Mismatch($"{path} is {there} on the server and {here} here");
            }
            foreach (KeyValuePair<string, long> constant in expected.Constants)
            {
                if (!sent.Constants.TryGetValue(constant.Key, out long value))
                    throw Mismatch($"{path} has no value {constant.Key} on the server");
                if (value != constant.Value)
                    throw Mismatch($"{constant.Key} of {path} is {value} on the server and {constant.Value} here");
            }
            return sent;
        }
    }
}
