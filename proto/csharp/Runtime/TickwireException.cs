using System;

namespace Tickwire
{
    /// <summary>A refusal by the server, a connection that failed, or a value that does not fit its field.</summary>
    public sealed class TickwireException : Exception
    {
        /// <summary>Makes an error of a kind, such as "disconnected", with a message for people.</summary>
        public TickwireException(string kind, string message) : base(message)
        {
            Kind = kind;
        }

        /// <summary>
        /// What to branch on, since the message may change. It is the server's reason, such as "replaced" or
        /// "not_found", or one of the client's own: "disconnected", "bad_frame", "mismatch", "invalid", "refused",
        /// "limit" and "timeout".
        /// </summary>
        public string Kind { get; }

        internal static TickwireException Disconnected(string message) =>
            new TickwireException("disconnected", message);

        internal static TickwireException Malformed(string cause) =>
            new TickwireException("bad_frame", "the server sent a message that cannot be read: " + cause);
    }
}
