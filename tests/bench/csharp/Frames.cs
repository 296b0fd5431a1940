// Times the C# client on a real server's frames, in which every entity in view has moved. It prints one line of JSON.
using System;
using System.Diagnostics;
using System.Threading;
using Tickwire;
using WalkersTypes;

static class Frames
{
    const int WarmFrames = 40;
    const int TimedFrames = 120;

    static void Main(string[] arguments)
    {
        var applying = new double[TimedFrames];
        var drawing = new double[TimedFrames];
        using (var player = new PlayerClient(arguments[0], new PlayerOptions { Types = GameTypes.All }))
        {
            long frames = 0, ownBytes = 0, allBytes = 0;
            player.FrameApplied += tick => frames++;
            player.Drive(() => new Stride());
            while (frames < WarmFrames) Play(player, out applying[0], out drawing[0]);

            FillNursery();
            allBytes += FillNursery();
            int collections = GC.CollectionCount(0);
            ownBytes -= GC.GetAllocatedBytesForCurrentThread();
            long first = frames, received = player.BytesReceived;
            for (int timed = 0; timed < TimedFrames;)
            {
                long before = frames;
                Play(player, out applying[timed], out drawing[timed]);
                if (frames == before + 1) timed++;
            }
            ownBytes += GC.GetAllocatedBytesForCurrentThread();
            if (GC.CollectionCount(0) != collections)
                throw new Exception("a collection has spoiled the count of bytes");
            allBytes -= FillNursery();

            double count = frames - first;
            Console.WriteLine(WireValue.Array(player.Entities.Count, Median(applying), Median(drawing),
                ownBytes / count, allBytes / count, (player.BytesReceived - received) / count).ToString());
        }
    }

    /// <summary>One turn of a game's loop, with the microseconds of its two halves.</summary>
    static void Play(PlayerClient player, out double applying, out double drawing)
    {
        Thread.Sleep(10);
        long start = Stopwatch.GetTimestamp();
        player.Poll();
        long polled = Stopwatch.GetTimestamp();
        double tick = player.RenderTick;
        foreach (ReplicaEntity entity in player.EntitiesAt(tick)) entity.TryGetAt(tick, out Position _);
        drawing = 1e6 * (Stopwatch.GetTimestamp() - polled) / Stopwatch.Frequency;
        applying = 1e6 * (polled - start) / Stopwatch.Frequency;
        if (player.Status == PlayerStatus.Closed) throw player.Error;
    }

    /// <summary>
    /// Allocates until the next collection, and returns the bytes that it took. Mono counts bytes only by thread, so
    /// what all threads have allocated is found as the room that they have not left.
    /// </summary>
    static long FillNursery()
    {
        long start = GC.GetAllocatedBytesForCurrentThread();
        for (int collections = GC.CollectionCount(0); GC.CollectionCount(0) == collections;) GC.KeepAlive(new byte[8]);
        return GC.GetAllocatedBytesForCurrentThread() - start;
    }

    static double Median(double[] values)
    {
        Array.Sort(values);
        return values[values.Length / 2];
    }
}
