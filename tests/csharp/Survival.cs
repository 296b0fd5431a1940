using System;
using System.Collections.Generic;
using System.Linq;
using MeadowTypes;
using Tickwire;

/// <summary>A player in a meadow that churns, whose server is killed and then reloaded.</summary>
static class Survival
{
    public static void Run(string playLink, string debuggerLink)
    {
        using (var player = new PlayerClient(playLink, new PlayerOptions { Types = GameTypes.All }))
        {
            var statuses = new List<PlayerStatus>();
            player.StatusChanged += statuses.Add;
            Prediction<Position> own = player.Predict(new PredictionRules<Position, Stick>
            {
                Read = () => player.Avatar.TryGet(out Position at) ? at : (Position?)null,
                Step = (ref Position at, Stick stick, float deltaTime) => at.x += stick.dx,
            });
            player.Finish(player.CommandAsync(new Earn { amount = 40 })).Wait();
            ulong avatar = player.Avatar.Id;
            Walk(player, own);
            using (var tool = new InspectionClient(debuggerLink))
                tool.Call("entity.spawn", new WireValue { ["components"] = new WireValue(), ["durable"] = true });

            Console.WriteLine("waiting: for a kill");
            player.PollUntil(() => statuses.Contains(PlayerStatus.Reconnecting), "the kill");
            player.Finish(player.CommandAsync(new Earn { amount = 2 })).Wait();
            Check.That(player.Welcome.Resumed && player.Avatar.Id == avatar, "the same avatar");
            Check.Equal(player.Avatar.Get<Purse>().gold, 42u);
            Walk(player, own);

            using (var tool = new InspectionClient(debuggerLink))
            {
                ulong epoch = player.Welcome.Epoch;
                Console.WriteLine("next: a reload");
                player.PollUntil(() => player.Welcome.Epoch != epoch && player.Avatar.IsInView, "the reload");
                Check.Equal(player.Welcome.Schema.Components[0].Name, "Velocity", "every index has moved");
                Walk(player, own);
                Compare(player, tool);
            }
        }
    }

    /// <summary>The prediction moves before the server has heard of it, and the two end in the same place.</summary>
    static void Walk(PlayerClient player, Prediction<Position> own)
    {
        float start = player.Avatar.Get<Position>().x;
        int strides = 0;
        bool led = false;
        player.Drive(() =>
        {
            led |= own.State.Value.x > player.Avatar.Get<Position>().x;
            return new Stick { dx = strides++ < 20 ? 0.5f : 0 };
        });
        player.PollUntil(() => strides > 20 && own.State.Value.x == player.Avatar.Get<Position>().x, "the walk's end");
        Check.That(own.State.Value.x > start, "the avatar has moved");
        Check.That(led, "the prediction led");
    }

    static void Compare(PlayerClient player, InspectionClient tool)
    {
        long tick = tool.Pause();
        player.PollUntil(() => player.Status == PlayerStatus.Paused && player.Tick == tick, "the pause");
        Check.Equal(player.Entities.Count, (int)tool.Call("players.list")["players"][0]["visible"], "entities in view");
        Check.That(player.Entities.Count > 10, "there is something to compare");
        foreach (ReplicaEntity entity in player.Entities)
        {
            WireValue truth = tool.Call("entity.get", new WireValue { ["entity"] = entity.Id });
            bool owned = !truth["components"]["Owner"].IsNull &&
                (ulong)truth["components"]["Owner"]["player"] == player.Welcome.Entity;
            foreach (RowType type in player.Welcome.Schema.Components)
            {
                WireValue there = truth["components"][type.Name], here = entity.Get(type.Name);
                bool disabled = !truth["disabled"].IsNull &&
                    truth["disabled"].Items.Any(name => (string)name == type.Name);
                Check.Equal(here.IsNull, there.IsNull || disabled || (type.IsOwnerOnly && !owned),
                    $"{entity} lacks {type}");
                if (here.IsNull) continue;
                if (type.MaxItems == 0) CompareRow(player, type, here, there);
                else Check.Equal(here.Items.Count, there.Items.Count, type.Name);
                for (int i = 0; type.MaxItems > 0 && i < here.Items.Count; i++)
                    CompareRow(player, type, here[i], there[i]);
            }
        }
    }

    static void CompareRow(PlayerClient player, RowType type, WireValue here, WireValue there)
    {
        foreach (RowField field in type.Fields)
        {
            WireValue truth = field.Name.Split(new[] { '.', '[', ']' }, StringSplitOptions.RemoveEmptyEntries)
                .Aggregate(there, (value, key) => char.IsDigit(key[0]) ? value[int.Parse(key)] : value[key]);
            if (field.Kind == FieldKind.Entity) truth = truth.IsNull ? 0 : player.Find((ulong)truth).Id;
            if (field.Step > 0) Check.Near((double)here[field.Name], (double)truth, field.Step / 2, field.Name);
            else Check.Same(here[field.Name], truth, $"{type}.{field.Name}");
        }
    }
}
