using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;

namespace Tickwire
{
    /// <summary>
    /// Runs the game's own code. What that throws is kept for later, so that it does not break off a frame.
    /// </summary>
    internal sealed class Callbacks
    {
        const int MaxErrors = 16;

        readonly List<Exception> errors = new List<Exception>();

        public void Call<T>(Action<T> callback, T argument)
        {
            try
            {
                callback?.Invoke(argument);
            }
            catch (Exception error)
            {
                Keep(error);
            }
        }

        public void Call<T1, T2>(Action<T1, T2> callback, T1 first, T2 second)
        {
            try
            {
                callback?.Invoke(first, second);
            }
            catch (Exception error)
            {
                Keep(error);
            }
        }

        /// <summary>Throws what was kept: one as it was, and several together.</summary>
        public void Rethrow()
        {
            if (errors.Count == 0) return;
            Exception error = errors.Count == 1 ? errors[0] : new AggregateException(errors);
            errors.Clear();
            ExceptionDispatchInfo.Capture(error).Throw();
        }

        void Keep(Exception error)
        {
            if (errors.Count < MaxErrors) errors.Add(error);
        }
    }
}
