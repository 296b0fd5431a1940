using System.Collections.Generic;
using System.Threading;

namespace Tickwire
{
    /// <summary>
    /// What a generated type expects of the server. It says nothing of order, ranges or steps, so those can change, and
    /// fields and constants can be added, without a new build of the client.
    /// </summary>
    public sealed class GameType
    {
        static int lastId = -1;

        /// <summary>Describes a type by its name in the module.</summary>
        public GameType(string name, RowRoles roles, params GameField[] fields)
        {
            Name = name;
            Roles = roles;
            Fields = fields;
        }

        /// <summary>Its name in the module.</summary>
        public string Name { get; }

        /// <summary>How it crosses the wire.</summary>
        public RowRoles Roles { get; }

        /// <summary>In the order in which <see cref="IRow"/> reads and writes them.</summary>
        public IReadOnlyList<GameField> Fields { get; }

        /// <summary>A small number of its own, by which a schema finds its binding.</summary>
        internal int Id { get; } = Interlocked.Increment(ref lastId);

        /// <summary>The description of a generated type.</summary>
        public static GameType Of<T>() where T : struct, IRow => default(T).Type;
    }

    /// <summary>A field of a <see cref="GameType"/>, with structs and arrays spelled out.</summary>
    public sealed class GameField
    {
        /// <summary>Describes a field such as "x" or "wheels[0].angle"; for an enum, with its constants.</summary>
        public GameField(string name, FieldKind kind, IReadOnlyDictionary<string, long> constants = null)
        {
            Name = name;
            Kind = kind;
            Constants = constants ?? RowField.NoConstants;
        }

        /// <summary>Its path within the type.</summary>
        public string Name { get; }

        /// <summary>What it holds.</summary>
        public FieldKind Kind { get; }

        /// <summary>An enum's numbers by their names; otherwise empty.</summary>
        public IReadOnlyDictionary<string, long> Constants { get; }
    }
}
