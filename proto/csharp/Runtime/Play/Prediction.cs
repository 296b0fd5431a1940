using System;

namespace Tickwire
{
    /// <summary>A state that runs ahead of the server by the inputs that are on their way.</summary>
    public abstract class Prediction<TState> : IDisposable where TState : struct
    {
        internal Prediction()
        {
        }

        /// <summary>After every input sent so far; null while there is nothing to predict.</summary>
        public abstract TState? State { get; }

        /// <summary>
        /// The same for drawing. It moves smoothly between ticks, and blends a correction in over about a fifth of a
        /// second.
        /// </summary>
        public abstract TState? View { get; }

        /// <summary>Stops predicting.</summary>
        public abstract void Dispose();
    }
}
