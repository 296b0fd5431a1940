using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Tickwire;
using WalkersTypes;

/// <summary>What depends on time and order, against a fake server with the schema of tests/modules/walkers.c.</summary>
static class Scripted
{
    const double TickSeconds = 1.0 / 64;

    static WireValue schema;

    public static void Run(WireValue walkersSchema)
    {
        schema = walkersSchema;
        SteadyFramesAllocateNothing();
        AHandleOutlivesItsEntity();
        PredictionReplaysAndBlends();
        TheClocksFollowTheServer();
        APredictedAngleTakesTheShortWay();
        AnInputCarriesTheTickThatWasDrawn();
        AStallShowsWithinTwoSeconds();
        ACallbackThatThrowsBreaksNoFrame();
        ReconnectionBacksOffAndResumes();
        AFinalReasonEndsEverything();
    }

    static Dictionary<int, byte[]> At(float x, params int[] ids) =>
        ids.ToDictionary(id => id, id => BitConverter.GetBytes(x).Concat(new byte[4]).ToArray());

    static FakeServer Join(PlayerOptions options = null)
    {
        var server = new FakeServer(options);
        server.Deliver(FakeServer.Welcome(schema));
        server.Deliver(FakeServer.Frame(0, new[] { 1 }, rows: At(0, 1)));
        Check.That(server.Player.Ready.IsCompletedSuccessfully, "it is ready at the first frame");
        return server;
    }

    static Prediction<Position> PredictWalk(PlayerClient player) => player.Predict(new PredictionRules<Position, Stride>
    {
        Read = () => player.Avatar.TryGet(out Position at) ? at : (Position?)null,
        Step = (ref Position at, Stride stride, float deltaTime) => at.x += stride.pace,
        Smooth = (ref Position at, Smoother smoother) => smoother.Add(ref at.x),
        Snap = 50,
    });

    /// <summary>A thousand entities move, and in each frame ten leave and ten others enter.</summary>
    static void SteadyFramesAllocateNothing()
    {
        const int WarmFrames = 250, Frames = 300;
        FakeServer server = Join();
        PlayerClient player = server.Player;
        Func<int, int[]> batch = index => Enumerable.Range(2 + 10 * index, 10).ToArray();
        server.Deliver(FakeServer.Frame(0, Enumerable.Range(2, 1000).ToArray()));
        byte[][] frames = Enumerable.Range(0, Frames).Select(i => FakeServer.Frame(
            4 * (i + 1), batch(100 + i), batch(i), At(i, Enumerable.Range(12 + 10 * i, 1000).Append(1).ToArray()),
                4 * i)).ToArray();

        int calls = 0;
        double sum = 0;
        player.EntityEntered += entity => calls++;
        player.EntityLeft += (entity, why) => calls++;
        player.ComponentChanged += (entity, component) => calls += component.Is<Position>() ? 1 : 0;
        player.Drive(() => new Stride { pace = 1 });
        Prediction<Position> own = PredictWalk(player);
        server.KeepsMessages = false;
        long before = 0;
        for (int i = 0; i < Frames; i++)
        {
            if (i == WarmFrames) before = GC.GetAllocatedBytesForCurrentThread();
            server.Time += 4 * TickSeconds;
            server.Deliver(frames[i]);
            double tick = player.RenderTick;
            foreach (ReplicaEntity entity in player.EntitiesAt(tick))
                if (entity.TryGetAt(tick, out Position at)) sum += at.x + entity.GetBuffer<Note>().Count;
            sum += own.View.Value.x;
        }
        long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
        Check.Equal(allocated, 0, "bytes allocated");
        Check.Equal(calls, Frames * 1011);
        Check.That(sum > 0, "something was read");
    }

    static void AHandleOutlivesItsEntity()
    {
        FakeServer server = Join();
        PlayerClient player = server.Player;
        server.Deliver(FakeServer.Frame(4, new[] { 2 }, rows: At(7, 2)));
        ReplicaEntity kept = player.Find(2);
        server.Deliver(FakeServer.Frame(8, destroyed: new[] { 2 }));
        Check.That(!kept.IsInView && kept.Get<Position>().x == 7, "one that has just left can be read");
        Check.That(player.EntitiesAt(7.5).Contains(kept) && !player.EntitiesAt(8).Contains(kept),
            "and drawn until it left");
        Check.Equal(player.EntitiesAt(7.5).Count, 2);

        server.Deliver(FakeServer.Frame(80, new[] { 3 }, rows: At(9, 3)));
        Check.That(kept.Id == 2 && !kept.Has<Position>() && kept != player.Find(3),
            "a stale handle sees no other entity");
        Check.Throws<InvalidOperationException>(() => kept.Get<Position>());
        Check.That(!player.Find(2).TryGet(out Position _) && player.Find(2).GetBuffer<Note>().Count == 0,
            "nor does none");
    }

    static void PredictionReplaysAndBlends()
    {
        FakeServer server = Join();
        Prediction<Position> own = PredictWalk(server.Player);
        server.Player.Drive(() => new Stride { pace = 0.6f });
        server.Wait(4.5 * TickSeconds);
        Check.Equal(own.State.Value.x, 2f, "four inputs, each as the server gets it");
        Check.Equal(own.View.Value.x, 1.75f, "half way through the last");

        server.Deliver(FakeServer.Frame(4, rows: At(1, 1), input: 2));
        Check.Equal(own.View.Value.x, 1.75f, "a frame that agrees changes nothing");
        server.Deliver(FakeServer.Frame(8, rows: At(11.5f, 1), input: 3));
        Check.Equal(own.State.Value.x, 12f, "a correction holds at once");
        Check.Equal(own.View.Value.x, 1.75f, "but does not show at once");
        server.Player.Drive(() => new Stride());
        server.Wait(0.07);
        Check.Near(own.View.Value.x, 7, 1e-4, "half of it shows after 70 ms");
        server.Deliver(FakeServer.Frame(12, rows: At(500, 1), input: 4));
        Check.Equal(own.View.Value.x, 500f, "a large one snaps");

        server.Sent.Clear();
        server.Wait(0.4);
        Check.Equal(server.SentOf(MessageKind.Input).Count, 6, "a stall is made up for only in part");
        server.Deliver(FakeServer.Frame(16, paused: true));
        server.Wait(0.4);
        Check.Equal(server.SentOf(MessageKind.Input).Count, 6, "none is sent while paused");
    }

    static void TheClocksFollowTheServer()
    {
        FakeServer server = Join();
        for (int tick = 4; tick <= 64; tick += 4)
        {
            server.Time = tick * TickSeconds;
            server.Deliver(FakeServer.Frame(tick));
        }
        server.Deliver(FakeServer.Encode(18, 0.75, 64));
        Check.Equal(server.Player.RoundTrip, 0.25);
        Check.Equal(server.Player.ServerTick, 72, "the pong's tick is half a round trip old");
        Check.Equal(server.Player.RenderTick, 59, "a frame and a quarter behind");
        server.Wait(0.5);
        Check.Equal(server.Player.RenderTick, 64, "nothing is extrapolated");
        Check.Equal((long)server.SentOf(MessageKind.Ping)[1][2], 16, "the sixteenth frame is acknowledged");
    }

    static void APredictedAngleTakesTheShortWay()
    {
        FakeServer server = Join();
        server.Deliver(FakeServer.Frame(4, rows: At(359.5f, 1)));
        Prediction<Position> own = server.Player.Predict(new PredictionRules<Position, Stride>
        {
            Read = () => server.Player.Avatar.Get<Position>(),
            Step = (ref Position at, Stride stride, float deltaTime) => at.x = (at.x + stride.pace) % 360,
            Smooth = (ref Position at, Smoother smoother) => smoother.Add(ref at.x, turn: 360),
        });
        server.Player.DriveUntyped(() => new WireValue { ["pace"] = 1 });
        server.Wait(1.25 * TickSeconds);
        Check.Equal((own.State.Value.x, own.View.Value.x), (0.5f, 359.75f));
    }

    static void AnInputCarriesTheTickThatWasDrawn()
    {
        FakeServer server = Join();
        server.Player.Drive(() => new Stride());
        server.Wait(TickSeconds);
        Check.Equal(server.SentOf(MessageKind.Input)[0].Items.Count, 3, "not for a game that does not ask");

        server.Deliver(FakeServer.Welcome(schema, rewind: 0.25));
        server.Deliver(FakeServer.Frame(40));
        double drawn = server.Player.RenderTick;
        server.Wait(TickSeconds);
        Check.Equal((double)server.SentOf(MessageKind.Input)[1][3], drawn);
        Check.That(server.Player.RenderTick > drawn, "though time has moved on");
    }

    static void AStallShowsWithinTwoSeconds()
    {
        FakeServer server = Join();
        byte[] pong = FakeServer.Encode(18, 0, 0);
        Action<PlayerStatus> expect = status => Check.Equal(server.Player.Status, status);
        server.Wait(1);
        server.Deliver(pong);
        expect(PlayerStatus.Playing);
        server.Wait(1);
        server.Deliver(pong);
        expect(PlayerStatus.Stalled);

        server.Deliver(FakeServer.Frame(4, paused: true));
        for (int second = 0; second < 5; second++)
        {
            server.Wait(1);
            expect(PlayerStatus.Paused);
            server.Deliver(pong);
        }
        server.Wait(1);
        server.Wait(1);
        expect(PlayerStatus.Stalled);
        server.Deliver(pong);
        expect(PlayerStatus.Paused);
    }

    static void ACallbackThatThrowsBreaksNoFrame()
    {
        FakeServer server = Join();
        var heard = new List<string>();
        server.Player.EntityEntered += entity =>
        {
            heard.Add(entity.ToString());
            if (entity.Id == 2) server.Player.Poll();
        };
        server.Player.FrameApplied += tick => heard.Add($"frame {tick}");
        Check.Throws<InvalidOperationException>(() => server.Deliver(FakeServer.Frame(4, new[] { 2, 3 })));
        Check.Equal(string.Join(", ", heard), "entity 2, entity 3, frame 4");

        server.Player.Drive(() => new Stride { pace = float.NaN });
        Check.Equal(Check.Throws<TickwireException>(() => server.Wait(TickSeconds)).Kind, "invalid");
        Check.That(server.Player.Status == PlayerStatus.Playing && !server.SentOf(MessageKind.Input).Any(),
            "it plays on");
    }

    static void ReconnectionBacksOffAndResumes()
    {
        int tickets = 0;
        FakeServer server = Join(new PlayerOptions { FetchTicket = () => Task.FromResult($"ticket {++tickets}") });
        Task unanswered = server.Player.CommandAsync(new Jot());
        foreach (double delay in new[] { 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 5, 5 })
        {
            int connections = server.Connections;
            server.State = SocketState.Closed;
            server.Wait(0);
            server.Wait(0.49 * delay);
            Check.That(server.Player.Status == PlayerStatus.Reconnecting && server.Connections == connections,
                "it waits");
            server.Wait(0.52 * delay);
            Check.Same(server.SentOf(MessageKind.Hello).Last(),
                WireValue.Array(1, $"ticket {connections + 1}", "token"));
        }

        server.Deliver(FakeServer.Encode(19, "bad_resume", "unknown", true));
        server.Wait(0);
        Check.That(server.SentOf(MessageKind.Hello).Last()[2].IsNull, "a token that is unknown is forgotten");
        server.Deliver(FakeServer.Welcome(schema, "bob"));
        Check.Fails(unanswered, "disconnected", "gone");

        server.Deliver(FakeServer.Frame(0));
        server.Wait(60);
        Check.That(server.State == SocketState.Open, "a game that was frozen does not blame the server");
        for (int second = 0; second < 10; second++) server.Wait(1);
        Check.That(server.Player.Error.Message.Contains("does not answer"), "a server that is silent is left");
    }

    static void AFinalReasonEndsEverything()
    {
        FakeServer server = Join();
        Task[] commands = Enumerable.Range(0, 1025).Select(i =>
            server.Player.CommandAsync(new Jot { number = i })).ToArray();
        Check.Equal(server.SentOf(MessageKind.Command).Count, 32, "the others wait their turn");
        Check.Fails(commands[1024], "limit");

        int thread = 0;
        commands[1023].ContinueWith(task =>
            thread = Thread.CurrentThread.ManagedThreadId, TaskContinuationOptions.ExecuteSynchronously);
        server.Deliver(FakeServer.Encode(19, "replaced", "someone else is ann", false));
        Check.Fails(commands[0], "replaced", "someone else");
        Check.Equal(thread, Thread.CurrentThread.ManagedThreadId);
        Check.Fails(server.Player.CommandAsync(new Jot()), "disconnected");
        server.Wait(60);
        Check.Equal(server.Connections, 1);
    }
}
