using System;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Tickwire;

/// <summary>Assertions, and waiting for a condition.</summary>
static class Check
{
    public static void That(bool condition, string what)
    {
        if (!condition) throw new Exception("failed: " + what);
    }

    public static void Equal<T>(T actual, T expected, string what = "") =>
        That(Equals(actual, expected), $"{what}: {actual} is not {expected}");

    public static void Near(double actual, double expected, double margin, string what = "") =>
        That(Math.Abs(actual - expected) <= margin, $"{what}: {actual} is not near {expected}");

    /// <summary>Numbers are equal if they are as doubles, which is all that JSON can say.</summary>
    public static void Same(WireValue actual, WireValue expected, string what = "") =>
        Equal(Describe(actual), Describe(expected), what);

    public static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error)
        {
            return error;
        }
        throw new Exception($"failed: no {typeof(T).Name} was thrown");
    }

    public static void Fails(Task task, string kind, string words = "")
    {
        That(task.IsCompleted, "the task has ended");
        TickwireException error = Throws<TickwireException>(() => task.GetAwaiter().GetResult());
        Equal(error.Kind, kind, error.Message);
        That(error.Message.Contains(words), $"'{error.Message}' says '{words}'");
    }

    public static void PollUntil(this PlayerClient player, Func<bool> condition, string what)
    {
        for (Stopwatch waited = Stopwatch.StartNew(); !condition(); Thread.Sleep(1))
        {
            That(waited.Elapsed.TotalSeconds < 30,
                $"waiting for {what}, while {player.Status} {player.Error?.Message}");
            player.Poll();
        }
    }

    /// <summary>Polls until the task has ended, whether it succeeds or fails.</summary>
    public static Task Finish(this PlayerClient player, Task task)
    {
        player.PollUntil(() => task.IsCompleted, "a task");
        return task;
    }

    static string Describe(WireValue value)
    {
        if (value.IsNumber) return ((double)value + 0).ToString("R");
        if (value.Content is System.Collections.IList && !(value.Content is byte[]))
            return "[" + string.Join(", ", value.Items.Select(Describe)) + "]";
        if (!(value.Content is System.Collections.IDictionary)) return value.ToString();
        var entries = value.Entries.OrderBy(entry => entry.Key, StringComparer.Ordinal);
        return "{" + string.Join(", ", entries.Select(entry => $"{entry.Key}: {Describe(entry.Value)}")) + "}";
    }
}
