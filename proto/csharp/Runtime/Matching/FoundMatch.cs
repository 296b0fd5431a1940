using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>
    /// A seat that is held for a short time. Join <see cref="Link"/> with <see cref="Ticket"/> to take it.
    /// </summary>
    public sealed class FoundMatch
    {
        internal FoundMatch(string room, string link, string ticket, IReadOnlyList<string> partyTickets)
        {
            Room = room;
            Link = link;
            Ticket = ticket;
            PartyTickets = partyTickets;
        }

        /// <summary>The room's name; null from a server that is one world.</summary>
        public string Room { get; }

        /// <summary>The play link to join.</summary>
        public string Link { get; }

        /// <summary>The ticket to join with.</summary>
        public string Ticket { get; }

        /// <summary>Those of the party, in order.</summary>
        public IReadOnlyList<string> PartyTickets { get; }
    }
}
