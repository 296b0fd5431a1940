namespace Tickwire
{
    /// <summary>
    /// One of a game's types, as <c>tickwire types --language csharp</c> writes it. It reads and writes its own fields,
    /// so the client needs no reflection.
    /// </summary>
    public interface IRow
    {
        /// <summary>Its name and fields, the same for every value.</summary>
        GameType Type { get; }

        /// <summary>Sets each field from the reader, in the order of <see cref="Type"/>.</summary>
        void Read(ref RowReader row);

        /// <summary>Gives each field to the writer, in the same order.</summary>
        void Write(ref RowWriter row);
    }

    /// <summary>What an entity can have: a component or a buffer.</summary>
    public interface IReplicatedRow : IRow
    {
    }

    /// <summary>A replicated component or tag.</summary>
    public interface IComponentRow : IReplicatedRow
    {
    }

    /// <summary>An element of a replicated buffer.</summary>
    public interface IBufferRow : IReplicatedRow
    {
    }

    /// <summary>One of the game's events.</summary>
    public interface IEventRow : IRow
    {
    }

    /// <summary>A command, with its arguments.</summary>
    public interface ICommandRow : IRow
    {
    }

    /// <summary>What a player sends each tick.</summary>
    public interface IInputRow : IRow
    {
    }
}
