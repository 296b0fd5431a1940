namespace Tickwire
{
    /// <summary>How a player's client stands with the server.</summary>
    public enum PlayerStatus
    {
        /// <summary>The first frame has not come yet.</summary>
        Joining,

        /// <summary>The world runs.</summary>
        Playing,

        /// <summary>The world stands still. No inputs are sent, and commands wait.</summary>
        Paused,

        /// <summary>
        /// The socket is open, but nothing comes: a system hangs, the server is stopped, or the network fails.
        /// </summary>
        Stalled,

        /// <summary>The connection was lost, and the client is trying again.</summary>
        Reconnecting,

        /// <summary>It has ended for good. <see cref="PlayerClient.Error"/> says why.</summary>
        Closed,
    }
}
