using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>
    /// Ends the client's work on the thread pool before the program ends. Mono can crash if its pool is at work then,
    /// and it waits up to a minute for a thread of the pool that is just going to sleep.
    /// </summary>
    static class PoolWork
    {
        const int EndMilliseconds = 2000;
        const int FallAsleepMilliseconds = 25;

        static readonly Dictionary<Task, Action> Unfinished = new Dictionary<Task, Action>();

        static PoolWork() => AppDomain.CurrentDomain.ProcessExit += EndAll;

        /// <summary>Returns the task. If the program ends first, <paramref name="stop"/> is called.</summary>
        public static TTask Track<TTask>(TTask task, Action stop) where TTask : Task
        {
            lock (Unfinished) Unfinished.Add(task, stop);
            task.ContinueWith(Forget, TaskScheduler.Default);
            return task;
        }

        static void Forget(Task task)
        {
            lock (Unfinished) Unfinished.Remove(task);
        }

        static void EndAll(object sender, EventArgs arguments)
        {
            Dictionary<Task, Action> left;
            lock (Unfinished) left = new Dictionary<Task, Action>(Unfinished);
            foreach (Action stop in left.Values) stop();
            SpinWait.SpinUntil(() => left.Keys.All(task => task.IsCompleted), EndMilliseconds);
            Thread.Sleep(FallAsleepMilliseconds);
        }
    }
}
