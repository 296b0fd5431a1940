using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>How to join a game. Everything may be left out.</summary>
    public sealed class PlayerOptions
    {
        /// <summary>
        /// <c>GameTypes.All</c>, from the generated file. Each welcome is checked against them, and a real difference
        /// closes the client with a "mismatch". Without this, a type is checked when it is first used.
        /// </summary>
        public IEnumerable<GameType> Types { get; set; }

        /// <summary>From the game's own service. Without a ticket, the server must run with --anonymous.</summary>
        public string Ticket { get; set; }

        /// <summary>
        /// Tickets expire, so this fetches one for each connection, in place of <see cref="Ticket"/>.
        /// </summary>
        public Func<Task<string>> FetchTicket { get; set; }

        /// <summary>The token from an earlier welcome.</summary>
        public string ResumeToken { get; set; }

        /// <summary>Whether to connect again when the connection is lost. The default is true.</summary>
        public bool Reconnect { get; set; } = true;

        /// <summary>Opens each connection. The default makes a <see cref="SystemWebSocket"/>.</summary>
        public WebSocketFactory OpenSocket { get; set; }

        /// <summary>The time in seconds, from a clock that never goes back. The default is a stopwatch.</summary>
        public Func<double> Clock { get; set; }
    }
}
