using System;
using System.Linq;
using Tickwire;
using WalkersTypes;

/// <summary>Generated types and the inspection client, against a real server of tests/modules/walkers.c.</summary>
static class Fields
{
    public static void Run(string playLink, string debuggerLink, string token)
    {
        using (var player = new PlayerClient(playLink, new PlayerOptions { Types = GameTypes.All }))
        using (var tool = new InspectionClient(debuggerLink, token))
        {
            player.Finish(player.Ready).Wait();
            EveryKindGoesThereAndBack(player);
            MisfitsAreRefused(player);
            EventsAndBuffersAreTyped(player);
            AToolStepsAndStreams(player, tool);
            player.Leave();
            player.PollUntil(() => (long)tool.Call("players.list")["total"] == 0, "the player to have left");
        }
        Check.Equal(Check.Throws<TickwireException>(() => new InspectionClient(debuggerLink, "wrong")).Kind, "denied");
        Check.Throws<ArgumentException>(() => new PlayerClient("127.0.0.1:7471"));
        using (var stranger = new PlayerClient(playLink, new PlayerOptions { Ticket = "forged" }))
            Check.Fails(stranger.Finish(stranger.Ready), "bad_ticket");
        using (var lost = new PlayerClient(playLink + "nowhere/at/all",
            new PlayerOptions { OpenSocket = OpenWrongProtocol }))
            Check.Fails(lost.Finish(lost.Ready), "disconnected", "cannot connect");
    }

    static IWebSocket OpenWrongProtocol(Uri address, string subprotocol) => new SystemWebSocket(address, "another");

    static void EveryKindGoesThereAndBack(PlayerClient player)
    {
        var sent = new Keep
        {
            flag = true, tiny = -128, ranged = 500, least = long.MinValue, most = ulong.MaxValue, coarse = -7.75f,
            exact = 0.1234567890123456, pitch = Pitch.Low, text = "né ☃", who = player.Avatar.Id,
        };
        sent.numbers[1] = int.MinValue;
        sent.corners[1] = new Position { x = 1, y = 0.5f };
        player.Finish(player.CommandAsync(sent)).Wait();
        Check.Equal(player.Avatar.Get<Keep>(), sent);

        Check.That(ReferenceEquals(player.Avatar.Get<Keep>().text, player.Avatar.Get<Keep>().text), "one string");
        long before = GC.GetAllocatedBytesForCurrentThread();
        Keep again = player.Avatar.Get<Keep>();
        Check.Equal(GC.GetAllocatedBytesForCurrentThread() - before, 0, "bytes for a string and two arrays");
        Check.Equal((ulong)player.Avatar.Get("Keep")["most"], again.most);
    }

    static void MisfitsAreRefused(PlayerClient player)
    {
        Check.Fails(player.CommandAsync(new Keep { ranged = 501 }), "invalid", "Keep.ranged must be from 0 to 500");
        Check.Fails(player.CommandAsync(new Keep { exact = double.NaN }), "invalid", "Keep.exact");
        Check.Fails(player.CommandAsync(new Keep { pitch = (Pitch)7 }), "invalid", "one of Low, Level, High");
        Check.Fails(player.CommandAsync(new Keep { text = "12345678" }), "invalid", "at most 7 bytes");
        Check.Fails(player.CommandAsync("Keep", new WireValue { ["tiny"] = 128 }), "invalid", "fits i8");
        Check.Fails(player.CommandAsync("Keep", new WireValue { ["most"] = -1 }), "invalid", "fits u64");
        Check.Fails(player.CommandAsync("Keep", new WireValue { ["flag"] = 1 }), "invalid", "true or false");
        Check.Fails(player.CommandAsync("Keep", new WireValue { ["colour"] = 1 }), "invalid", "no field colour");
        Check.Fails(player.CommandAsync("Kept"), "not_found", "Keep, Jot");
        Check.Fails(player.Finish(player.CommandAsync(new Jot { number = -1 })), "refused", "no debts");
    }

    static void EventsAndBuffersAreTyped(PlayerClient player)
    {
        int heard = 0;
        using (player.OnEvent((Jotted jotted, long tick) => heard += jotted.number))
            player.Finish(Enumerable.Range(0, 80).Select(i =>
                player.CommandAsync(new Jot { number = i })).ToArray().Last());
        player.Finish(player.CommandAsync(new Jot { number = 80 }));
        Check.Equal(heard, 79 * 80 / 2);
        Check.That(player.Avatar.GetBuffer<Note>().Select(note => note.number).SequenceEqual(Enumerable.Range(0, 81)),
            "notes");
    }

    static void AToolStepsAndStreams(PlayerClient player, InspectionClient tool)
    {
        long paused = tool.Pause();
        var components = new WireValue { ["Position"] = new WireValue { ["x"] = -5 }, ["Rising"] = new WireValue() };
        ulong id = (ulong)tool.Call("entity.spawn", new WireValue { ["components"] = components })["entities"][0];
        Check.Equal(tool.Step(7), paused + 7);
        player.PollUntil(() => player.Tick == paused + 7 && player.Status == PlayerStatus.Paused, "the step");
        Check.Equal(player.FindWith<Rising>().Id, id);
        Check.Equal(player.Find(id).Get<Position>(), new Position { x = -5, y = paused + 7 });

        tool.Call("stream.open", new WireValue { ["topic"] = "players" });
        Check.Equal((string)tool.NextNotification()["method"], "stream.data");
        Check.Equal(Check.Throws<TickwireException>(() => tool.Call("frame.stop")).Kind, "not_found");
        tool.Resume();
    }
}
