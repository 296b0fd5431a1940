// A C# client of the arena. Its two structs are as `tickwire types` first wrote them, to keep such files valid.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Tickwire;

struct Position : IComponentRow
{
    public static readonly GameType Description = new GameType("Position", RowRoles.Component,
        new GameField("x", FieldKind.F32), new GameField("y", FieldKind.F32));

    public float x;
    public float y;

    GameType IRow.Type => Description;

    void IRow.Read(ref RowReader row)
    {
        x = (float)row.ReadDouble();
        y = (float)row.ReadDouble();
    }

    void IRow.Write(ref RowWriter row)
    {
        row.WriteDouble(x);
        row.WriteDouble(y);
    }
}

struct Controls : IInputRow
{
    public static readonly GameType Description =
        new GameType("Controls", RowRoles.Input, new GameField("move.x", FieldKind.F32));

    public float x;

    GameType IRow.Type => Description;

    void IRow.Read(ref RowReader row) => x = (float)row.ReadDouble();

    void IRow.Write(ref RowWriter row) => row.WriteDouble(x);
}

static class Client
{
    static void Main(string[] links)
    {
        var options = new PlayerOptions
        {
            Types = new[] { Position.Description, Controls.Description },
            OpenSocket = (address, subprotocol) => new SystemWebSocket(address, subprotocol),
        };
        using (var player = new PlayerClient(links[0], options))
        using (var tool = new InspectionClient(links[1]))
        {
            var seen = new HashSet<ReplicaEntity>();
            player.EntityEntered += entity => seen.Add(entity);
            player.EntityLeft += (entity, why) => seen.Remove(entity);
            player.Drive(() => new Controls { x = 1 });
            Prediction<Position> own = player.Predict(new PredictionRules<Position, Controls>
            {
                Read = () => player.Avatar.TryGet(out Position at) ? at : (Position?)null,
                Step = (ref Position at, Controls controls, float deltaTime) => at.x += controls.x * deltaTime,
                Smooth = (ref Position at, Smoother smoother) => smoother.Add(ref at.x),
            });
            Task renamed = player.CommandAsync("Rename", new WireValue { ["name"] = "Ada" });
            for (; !renamed.IsCompleted; Thread.Sleep(1)) player.Poll();
            renamed.Wait();

            for (long tick = tool.Step(3); player.Tick < tick; Thread.Sleep(1)) player.Poll();
            bool sound = seen.SetEquals(player.Entities) && own.View.HasValue &&
                player.Avatar.TryGetAt(player.RenderTick, out Position _) &&
                (string)player.Avatar.Get("Pilot")["name"] == "Ada" &&
                player.Welcome.Schema.Components.Any(type => type.Is<Position>()) &&
                (long)tool.Call("query.run", new WireValue { ["query"] = "Pilot.name == \"Ada\"" })["total"] == 1;
            player.Leave();
            Console.WriteLine(sound && player.Error.Kind == "left" ? "ok" : "wrong");
        }
    }
}
