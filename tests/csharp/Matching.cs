using System;
using System.Linq;
using System.Text;
using Tickwire;

/// <summary>Prints what finding a match gives, as JSON, for tests/support/matching.mjs.</summary>
static class Matching
{
    public static void Run(string link, WireValue wanted)
    {
        var request = new MatchRequest { Kind = (string)wanted["kind"], Ticket = (string)wanted["ticket"],
            Code = (string)wanted["code"] };
        if (wanted["party"].IsNumber) request.Guests = (int)wanted["party"];
        else if (!wanted["party"].IsNull)
            request.Party.AddRange(wanted["party"].Items.Select(ticket => (string)ticket));
        if (!wanted["properties"].IsNull) request.Properties["map"] = (string)wanted["properties"]["map"];

        Console.OutputEncoding = new UTF8Encoding(false);
        try
        {
            FoundMatch match = Matchmaking.FindAsync(link, request).GetAwaiter().GetResult();
            WireValue tickets = WireValue.Array(match.PartyTickets.Select(ticket => (WireValue)ticket).ToArray());
            Console.WriteLine(new WireValue { ["room"] = match.Room, ["url"] = match.Link, ["ticket"] = match.Ticket,
                ["tickets"] = tickets }.ToString());
        }
        catch (TickwireException error)
        {
            Console.WriteLine(new WireValue { ["kind"] = error.Kind, ["message"] = error.Message }.ToString());
        }
    }
}
