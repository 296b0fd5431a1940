using System;

namespace Tickwire
{
    /// <summary>
    /// One tick of the game's own rules, as the server's systems apply it. It has no effect but on the state.
    /// </summary>
    /// <param name="state">What is predicted.</param>
    /// <param name="input">The input as the server gets it, quantised.</param>
    /// <param name="deltaTime">The seconds of a tick.</param>
    public delegate void PredictionStep<TState, TInput>(ref TState state, TInput input, float deltaTime);

    /// <summary>Gives the smoother each number of the state that is drawn, always in the same order.</summary>
    public delegate void PredictionSmoothing<TState>(ref TState state, Smoother smoother);

    /// <summary>What a prediction needs to know of the game.</summary>
    /// <typeparam name="TState">What is predicted, such as a position and a velocity.</typeparam>
    /// <typeparam name="TInput">The game's input.</typeparam>
    public sealed class PredictionRules<TState, TInput> where TState : struct where TInput : struct, IInputRow
    {
        /// <summary>The state in the latest frame, or null while there is nothing to predict.</summary>
        public Func<TState?> Read { get; set; }

        /// <summary>Advances the state by one input.</summary>
        public PredictionStep<TState, TInput> Step { get; set; }

        /// <summary>
        /// Names the numbers that <see cref="Prediction{TState}.View"/> moves smoothly:
        /// <c>(ref Flight flight, Smoother smoother) => smoother.Add(ref flight.x)</c>. The rest is shown as it is.
        /// </summary>
        public PredictionSmoothing<TState> Smooth { get; set; }

        /// <summary>
        /// A correction larger than this in any such number is shown at once. By default all are blended in.
        /// </summary>
        public double Snap { get; set; } = double.PositiveInfinity;
    }
}
