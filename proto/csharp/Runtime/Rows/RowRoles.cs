using System;

namespace Tickwire
{
    /// <summary>The ways in which a type crosses the wire.</summary>
    [Flags]
    public enum RowRoles
    {
        /// <summary>As a component or a tag.</summary>
        Component = 1,

        /// <summary>As the elements of a buffer.</summary>
        Buffer = 2,

        /// <summary>As an event.</summary>
        Event = 4,

        /// <summary>As a command.</summary>
        Command = 8,

        /// <summary>As the input.</summary>
        Input = 16,
    }
}
