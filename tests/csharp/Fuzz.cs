using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using System.Threading.Tasks;
using Tickwire;

/// <summary>
/// Plays the vectors' sessions with one message damaged. The client must take it or close with a reason, never throw,
/// and have a replica that can be read either way.
/// </summary>
static class Fuzz
{
    /// <summary>Bytes that change a value's type or its length.</summary>
    static readonly byte[] Codes =
        { 0x00, 0x01, 0x7f, 0x80, 0x81, 0x90, 0x91, 0x9f, 0xa0, 0xc0, 0xc1, 0xc3, 0xc4, 0xc6, 0xca, 0xcb, 0xcf, 0xd3,
            0xd4, 0xdb, 0xdd, 0xdf, 0xff };

    const string Answer =
        "{\"room\": \"r\\u00e9\\n\", \"tickets\": [\"a\", null], \"error\": \"e\", \"more\": [-1.5e3, true, {}]}";

    public static void Run(WireValue vectors, int seed, int rounds)
    {
        byte[][][] sessions = Vectors.Sessions(vectors).Select(session => session["steps"].Items
            .Where(step => !step["receive"].IsNull).Select(step =>
                FakeServer.FromHex(step["receive"])).ToArray()).ToArray();
        var random = new Random(seed);
        int refused = 0;
        for (int round = 0; round < rounds; round++)
        {
            byte[][] messages = sessions[random.Next(sessions.Length)].ToArray();
            int victim = random.Next(messages.Length);
            messages[victim] = Damage(messages[victim], random);
            try
            {
                if (!Play(messages)) refused++;
            }
            catch (Exception error)
            {
                throw new Exception("on these messages:\n" + string.Join("\n", messages.Select(FakeServer.ToHex)),
                    error);
            }
        }
        Check.That(refused > rounds / 10 && refused < rounds, $"some damage is refused and some is not: {refused}");

        byte[] deep = new byte[] { 0x92, 16 }.Concat(Enumerable.Repeat((byte)0x91, 1 << 20)).ToArray();
        Check.That(!Play(new[] { deep }), "a million arrays within one another are refused");
        for (int round = 0; round < rounds; round++) AnswerMatch(Damage(Encoding.UTF8.GetBytes(Answer), random));
    }

    /// <summary>Any exception but the client's own ends the test.</summary>
    static void AnswerMatch(byte[] answer)
    {
        var damaged = new HttpAnswer { Status = 200, Body = Encoding.UTF8.GetString(answer) };
        var request = new MatchRequest { Post = (address, json) => Task.FromResult(damaged) };
        Matchmaking.FindAsync("http://127.0.0.1/", request).Exception?.Handle(error => error is TickwireException);
    }

    static byte[] Damage(byte[] message, Random random)
    {
        var bytes = new List<byte>(message);
        for (int edits = 1 + random.Next(3); edits > 0 && bytes.Count > 0; edits--)
        {
            int at = random.Next(bytes.Count), length = Math.Min(1 + random.Next(12), bytes.Count - at);
            switch (random.Next(8))
            {
                case 0: bytes[at] = Codes[random.Next(Codes.Length)]; break;
                case 1: bytes.Insert(at, Codes[random.Next(Codes.Length)]); break;
                case 2: bytes.RemoveRange(at, length); break;
                case 3: bytes.InsertRange(random.Next(bytes.Count), bytes.GetRange(at, length)); break;
                case 4: bytes[at] = (byte)random.Next(256); break;
                case 5: bytes[at] += (byte)(random.Next(2) * 2 - 1); break;
                default: bytes[at] ^= (byte)(1 << random.Next(8)); break;
            }
        }
        return bytes.ToArray();
    }

    /// <summary>False if the client gave up.</summary>
    static bool Play(byte[][] messages)
    {
        var server = new FakeServer();
        PlayerClient player = server.Player;
        player.Welcomed += welcome =>
        {
            foreach (RowType type in welcome.Schema.Events)
                player.OnEvent(type.Name, (values, tick) => values.ToString());
            foreach (RowType type in welcome.Schema.Commands) player.CommandAsync(type.Name);
        };
        foreach (byte[] message in messages)
        {
            server.Time += 0.05;
            server.Deliver(message);
            Check.That(!double.IsNaN(player.RenderTick + player.ServerTick), "the clocks are numbers");
            foreach (ReplicaEntity entity in player.Entities.Concat(player.EntitiesAt(player.Tick - 1.5)))
                foreach (RowType type in player.Welcome.Schema.Components) entity.Get(type.Name, player.Tick - 1.5);
        }
        bool offline = player.Status == PlayerStatus.Closed || player.Status == PlayerStatus.Reconnecting;
        Check.Equal(player.Error != null, offline);
        return player.Status != PlayerStatus.Closed;
    }
}
