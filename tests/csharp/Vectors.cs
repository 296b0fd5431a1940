using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Tickwire;

/// <summary>The vectors that every client shares. tests/vectors/README.md describes them.</summary>
sealed class Vectors
{
    readonly FakeServer server = new FakeServer();
    readonly List<string> calls = new List<string>();
    readonly List<WireValue> events = new List<WireValue>();
    long lastCommand;

    Vectors()
    {
        Player.EntityEntered += entity => calls.Add($"enter {entity.Id}");
        Player.ComponentChanged += (entity, component) => calls.Add($"change {entity.Id} {component.Name}");
        Player.EntityLeft += (entity, why) =>
            calls.Add($"{(why == Departure.Destroyed ? "destroyed" : "hidden")} {entity.Id}");
        Player.Welcomed += HearWelcome;
    }

    PlayerClient Player => server.Player;

    public static void Run(WireValue vectors)
    {
        foreach (WireValue group in vectors["rows"].Items)
            foreach (WireValue row in group["cases"].Items) CheckRow(group["type"], row, (string)group["about"]);

        foreach (WireValue session in Sessions(vectors))
        {
            var runner = new Vectors();
            foreach (WireValue step in session["steps"].Items) runner.Take(step, (string)session["about"]);
        }
    }

    /// <summary>The sessions, and each of the frames after its prelude.</summary>
    public static IEnumerable<WireValue> Sessions(WireValue vectors)
    {
        var prelude = vectors["frames"]["prelude"].Items.Select(message => new WireValue { ["receive"] = message });
        return vectors["sessions"].Items.Concat(vectors["frames"]["cases"].Items.Select(step => new WireValue
        {
            ["about"] = step["about"],
            ["steps"] = WireValue.Array(prelude.Append(step).ToArray()),
        }));
    }

    static void CheckRow(WireValue type, WireValue row, string about)
    {
        var server = new FakeServer();
        WireValue types = WireValue.Array(type);
        server.Deliver(FakeServer.Welcome(new WireValue { ["components"] = types, ["events"] = types,
            ["commands"] = types }));
        var rows = new Dictionary<int, byte[]> { [1] = FakeServer.FromHex(row["bytes"]) };
        server.Deliver(FakeServer.Frame(1, new[] { 1 }, rows: rows));
        Check.Same(server.Player.Avatar.Get((string)type["name"]), row["read"], about);
        if (row["write"].IsNull) return;
        Task command = server.Player.CommandAsync((string)type["name"], row["write"]);
        Check.That(!command.IsFaulted, $"{about}: {command.Exception}");
        Check.Equal(FakeServer.ToHex((byte[])server.SentOf(MessageKind.Command)[0][3]), (string)row["bytes"], about);
    }

    static WireValue List(IEnumerable<string> texts) =>
        WireValue.Array(texts.Select(text => (WireValue)text).ToArray());

    void HearWelcome(Welcome welcome)
    {
        calls.Add("welcome");
        if (welcome.Resumed) return;
        lastCommand = welcome.LastCommand;
        foreach (RowType type in welcome.Schema.Events)
        {
            Player.OnEvent(type.Name, (values, tick) =>
                events.Add(new WireValue { ["name"] = type.Name, ["tick"] = tick, ["values"] = values }));
        }
    }

    async void Command(string name, WireValue values)
    {
        long id = ++lastCommand;
        try
        {
            await Player.CommandAsync(name, values);
            calls.Add($"result {id}");
        }
        catch (TickwireException error)
        {
            calls.Add($"result {id} {error.Message}");
        }
    }

    WireValue DescribeReplica()
    {
        var replica = new WireValue();
        foreach (ReplicaEntity entity in Player.Entities)
        {
            WireValue components = replica[entity.Id.ToString()] = new WireValue();
            foreach (RowType type in Player.Welcome.Schema.Components)
                if (!entity.Get(type.Name).IsNull) components[type.Name] = entity.Get(type.Name);
        }
        return replica;
    }

    void Take(WireValue step, string about)
    {
        calls.Clear();
        events.Clear();
        server.Sent.Clear();
        if (step["receive"].IsNull) Command((string)step["command"], step["values"]);
        else server.Deliver(FakeServer.FromHex(step["receive"]));

        Check.Equal(Player.Error?.Kind, step["malformed"].IsNull ? null : "bad_frame",
            $"{about} ({Player.Error?.Message})");
        Check.Equal(Player.Status == PlayerStatus.Closed, !step["malformed"].IsNull, about);
        var seen = new WireValue
        {
            ["calls"] = List(calls.OrderBy(call => call, StringComparer.Ordinal)),
            ["events"] = WireValue.Array(events.ToArray()),
            ["sends"] =
                List(server.Sent.Where(message => message[1] == (long)MessageKind.Command).Select(FakeServer.ToHex)),
            ["replica"] = DescribeReplica(),
            ["tick"] = Player.Tick,
            ["avatar"] = Player.Avatar.Id,
            ["paused"] = Player.Status == PlayerStatus.Paused,
        };
        foreach (string key in seen.Entries.Keys.Intersect(step.Entries.Keys))
            Check.Same(seen[key], step[key], $"{about}, {key}");

        foreach (WireValue sample in step["samples"].IsNull ? new WireValue[0] : step["samples"].Items)
        {
            WireValue row =
                Player.Find((ulong)sample["entity"]).Get((string)sample["component"], (double)sample["tick"]);
            Check.Near((double)row[(string)sample["field"]], (double)sample["value"], 1e-6, $"{about}, {sample}");
        }
    }
}
