namespace Tickwire
{
    /// <summary>What a field holds. In a schema, each goes by its name in lower case.</summary>
    public enum FieldKind
    {
        /// <summary>True or false.</summary>
        Bool,

        /// <summary>An sbyte.</summary>
        I8,

        /// <summary>A short.</summary>
        I16,

        /// <summary>An int.</summary>
        I32,

        /// <summary>A long.</summary>
        I64,

        /// <summary>A byte.</summary>
        U8,

        /// <summary>A ushort.</summary>
        U16,

        /// <summary>A uint.</summary>
        U32,

        /// <summary>A ulong.</summary>
        U64,

        /// <summary>A float.</summary>
        F32,

        /// <summary>A double.</summary>
        F64,

        /// <summary>An integer whose values have names.</summary>
        Enum,

        /// <summary>An entity's id, or 0 for one that is null or out of view.</summary>
        Entity,

        /// <summary>Text of a bounded length.</summary>
        String,
    }
}
