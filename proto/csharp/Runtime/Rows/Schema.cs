using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickwire
{
    /// <summary>All that a game sends and takes, as its welcome describes it.</summary>
    public sealed class Schema
    {
        const int MaxTypes = 64;

        readonly TextCache texts = new TextCache();
        RowBinding[] bindings = new RowBinding[0];

        internal Schema(WireValue description)
        {
            Components = ReadList(description["components"]);
            Events = ReadList(description["events"]);
            Commands = ReadList(description["commands"]);
            Input = description["input"].IsNull ? null : new RowType(description["input"], 0, texts);
            if (Events.Concat(Commands).Concat(Inputs).Any(type => type.MaxItems > 0))
                throw TickwireException.Malformed("only a component can be a buffer");
        }

        /// <summary>The replicated components, tags and buffers.</summary>
        public IReadOnlyList<RowType> Components { get; }

        /// <summary>The game's own events.</summary>
        public IReadOnlyList<RowType> Events { get; }

        /// <summary>What a player may ask for.</summary>
        public IReadOnlyList<RowType> Commands { get; }

        /// <summary>What a player sends each tick; null if the game takes only commands.</summary>
        public RowType Input { get; }

        IReadOnlyList<RowType> Inputs => Input == null ? new RowType[0] : new[] { Input };

        /// <summary>Throws a "mismatch" unless the server has each of these, in each of its roles.</summary>
        internal void Check(IEnumerable<GameType> types)
        {
            foreach (GameType type in types)
            {
                for (var role = RowRoles.Component; role <= RowRoles.Input; role = (RowRoles)((int)role << 1))
                    if ((type.Roles & role) != 0) Bind(type, role);
            }
        }

        /// <summary>Matches a generated type with the server's the first time, and remembers it.</summary>
        internal RowBinding Bind(GameType type, RowRoles role)
        {
            if (type.Id >= bindings.Length) Array.Resize(ref bindings, 2 * type.Id + 1);
            for (RowBinding known = bindings[type.Id]; known != null; known = known.Next)
                if (known.Role == role) return known;

            RowType sent = Find(type.Name, role, "mismatch");
            return bindings[type.Id] = new RowBinding(type, role, sent, bindings[type.Id]);
        }

        /// <summary>
        /// Throws an error of the given kind, which lists what there is, if the game has no such type.
        /// </summary>
        internal RowType Find(string name, RowRoles role, string errorKind)
        {
            IReadOnlyList<RowType> types =
                role == RowRoles.Event ? Events :
                role == RowRoles.Command ? Commands :
                role == RowRoles.Input ? Inputs : Components;
            for (int i = 0; i < types.Count; i++)
                if (types[i].Name == name) return types[i];

            string noun = role.ToString().ToLowerInvariant();
            string known = types.Count > 0 ? string.Join(", ", types) : "none";
            throw new TickwireException(errorKind, $"the game has no {noun} {name}; it has {known}");
        }

        RowType[] ReadList(WireValue list)
        {
            if (list.Items.Count > MaxTypes) throw TickwireException.Malformed("the schema has too many types");
            return list.Items.Select((type, index) => new RowType(type, index, texts)).ToArray();
        }
    }
}
