using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>What kind of match a player wants. Everything may be left out.</summary>
    public sealed class MatchRequest
    {
        /// <summary>The kind of room, if the host has more than one.</summary>
        public string Kind { get; set; }

        /// <summary>The player's own. Without one, the host must run with --anonymous.</summary>
        public string Ticket { get; set; }

        /// <summary>Only a room that has these.</summary>
        public Dictionary<string, string> Properties { get; } = new Dictionary<string, string>();

        /// <summary>The private room with this code.</summary>
        public string Code { get; set; }

        /// <summary>The tickets of the others who want seats in the same room.</summary>
        public List<string> Party { get; } = new List<string>();

        /// <summary>In place of <see cref="Party"/>: how many anonymous others do.</summary>
        public int Guests { get; set; }

        /// <summary>The default uses .NET's own HTTP, which a WebGL build lacks.</summary>
        public HttpPost Post { get; set; }
    }
}
