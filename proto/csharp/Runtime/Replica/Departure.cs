namespace Tickwire
{
    /// <summary>Why an entity left the view.</summary>
    public enum Departure
    {
        /// <summary>The player can no longer see it.</summary>
        Hidden,

        /// <summary>It no longer exists.</summary>
        Destroyed,

        /// <summary>
        /// The replica starts afresh, after a reconnection or a reload. What is still in view enters again.
        /// </summary>
        Reset,
    }
}
