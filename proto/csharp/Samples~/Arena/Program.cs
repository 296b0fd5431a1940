// Plays the arena from a console: it flies at the nearest enemy, and shoots.
// docs/csharp-client.md says how to build it.
using System;
using System.Diagnostics;
using System.Globalization;
using System.Threading;
using ArenaTypes;
using Tickwire;

/// <summary>What the player's own ship needs in order to be predicted.</summary>
struct Flight
{
    public Position Position;
    public Velocity Velocity;
}

sealed class Autopilot
{
    // As in the arena's arena.h and motion.c.
    const float Speed = 250;
    const float Agility = 5;
    const float ShipRadius = 16;

    readonly PlayerClient player;
    readonly Prediction<Flight> flight;
    float extent;

    Autopilot(PlayerClient player)
    {
        this.player = player;
        flight = player.Predict(new PredictionRules<Flight, Controls> { Read = ReadFlight, Step = Fly });
        player.Drive(Steer);
        player.OnEvent((Kill kill, long tick) =>
            Console.WriteLine($"{(kill.killer_name == "" ? "A turret" : kill.killer_name)} shot down {kill.victim_name}"));
        player.StatusChanged += status => Console.WriteLine($"{status} {player.Error?.Message}".Trim());
    }

    /// <summary>The arguments are the play link, and the seconds to play for.</summary>
    static int Main(string[] arguments)
    {
        string link = arguments.Length > 0 ? arguments[0] : "http://127.0.0.1:7471/";
        double seconds = arguments.Length > 1 ? double.Parse(arguments[1], CultureInfo.InvariantCulture) : 60;
        using (var player = new PlayerClient(link, new PlayerOptions { Types = GameTypes.All }))
        {
            var pilot = new Autopilot(player);
            player.CommandAsync(new Rename { name = "Sharp" });
            for (var played = new Stopwatch(); played.Elapsed.TotalSeconds < seconds; Thread.Sleep(5))
            {
                player.Poll();
                if (player.Status == PlayerStatus.Closed) return 1;
                if (player.Status == PlayerStatus.Playing) played.Start();
            }
            pilot.Report();
            player.Leave();
            return 0;
        }
    }

    static float Length(float x, float y) => MathF.Sqrt(x * x + y * y);

    Flight? ReadFlight()
    {
        ReplicaEntity ship = player.Avatar;
        if (!ship.Has<Velocity>() || ship.Has<Wrecked>() || !player.FindWith<Arena>().TryGet(out Arena arena))
            return null;
        extent = arena.extent;
        return new Flight { Position = ship.Get<Position>(), Velocity = ship.Get<Velocity>() };
    }

    void Fly(ref Flight ship, Controls controls, float deltaTime)
    {
        float thrust = Speed / Math.Max(Length(controls.move.x, controls.move.y), 1);
        float ease = Math.Min(Agility * deltaTime, 1), limit = extent - ShipRadius;
        ship.Velocity.x += (controls.move.x * thrust - ship.Velocity.x) * ease;
        ship.Velocity.y += (controls.move.y * thrust - ship.Velocity.y) * ease;
        ship.Position.x = Math.Clamp(ship.Position.x + ship.Velocity.x * deltaTime, -limit, limit);
        ship.Position.y = Math.Clamp(ship.Position.y + ship.Velocity.y * deltaTime, -limit, limit);
    }

    Controls Steer()
    {
        if (flight.State == null) return new Controls();
        Position own = flight.State.Value.Position;
        Position target = FindEnemy(own) ?? new Position();
        float distance = Math.Max(Length(target.x - own.x, target.y - own.y), 1);
        var towards = new Vector { x = (target.x - own.x) / distance, y = (target.y - own.y) / distance };
        var around = new Vector { x = -towards.y, y = towards.x };
        return new Controls { move = distance > 200 ? towards : around, aim = towards, fire = distance < 500 };
    }

    /// <summary>The nearest one, where a screen would show it.</summary>
    Position? FindEnemy(Position own)
    {
        Color side = player.Avatar.Get<Team>().color;
        double tick = player.RenderTick;
        Position? nearest = null;
        float least = float.MaxValue;
        foreach (ReplicaEntity entity in player.EntitiesAt(tick))
        {
            bool flying = entity.Has<Pilot>() && !entity.Has<Wrecked>();
            if (!flying || entity.Get<Team>().color == side || !entity.TryGetAt(tick, out Position at)) continue;
            float distance = Length(at.x - own.x, at.y - own.y);
            if (distance >= least) continue;
            least = distance;
            nearest = at;
        }
        return nearest;
    }

    void Report()
    {
        player.Avatar.TryGet(out Pilot own);
        Console.WriteLine($"{own.name} has {own.kills} kills, and sees {player.Entities.Count} entities");
        foreach (Leader leader in player.FindWith<Leader>().GetBuffer<Leader>())
            Console.WriteLine($"{leader.kills,4}  {leader.name} ({leader.team})");
    }
}
