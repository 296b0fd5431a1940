using System;

namespace Tickwire
{
    /// <summary>What the client does with a prediction, whatever its types.</summary>
    internal interface IPredictor
    {
        bool IsDisposed { get; }

        /// <summary>Steps by the input that was just sent.</summary>
        void Advance();

        /// <summary>Starts again from the latest frame, and replays the unanswered inputs.</summary>
        void Reconcile();
    }

    /// <summary>Replays the inputs that the server has not answered, and hides its corrections.</summary>
    internal sealed class Predictor<TState, TInput> : Prediction<TState>, IPredictor
        where TState : struct where TInput : struct, IInputRow
    {
        /// <summary>The seconds in which half of a correction is blended in.</summary>
        const double HalfLife = 0.07;

        readonly PredictionRules<TState, TInput> rules;
        readonly InputQueue inputs;
        readonly Func<double> now;
        readonly Smoother current = new Smoother();
        readonly Smoother expected = new Smoother();

        /// <summary>The numbers a tick before the current ones.</summary>
        readonly Smoother previous = new Smoother();

        /// <summary>What is added to them so that the last correction made no jump.</summary>
        readonly Smoother error = new Smoother();
        double correctedAt;
        TState? state;

        public Predictor(PredictionRules<TState, TInput> rules, InputQueue inputs, Func<double> now)
        {
            this.rules = rules;
            this.inputs = inputs;
            this.now = now;
        }

        public bool IsDisposed { get; private set; }

        public override TState? State => state;

        public override TState? View
        {
            get
            {
                if (!state.HasValue) return null;
                TState view = state.Value;
                double fraction = inputs.Fraction(now()), remaining = RemainingError();
                current.Read(rules.Smooth, view);
                for (int i = 0; i < current.Numbers.Count; i++)
                {
                    double between = previous.Numbers[i] + current.ChangeSince(previous, i) * fraction;
                    current.Numbers[i] = between + error.Numbers[i] * remaining;
                }
                current.Write(rules.Smooth, ref view);
                return view;
            }
        }

        public override void Dispose()
        {
            IsDisposed = true;
            state = null;
        }

        public void Advance()
        {
            if (!state.HasValue) return;
            previous.Read(rules.Smooth, state.Value);
            state = Replay(state.Value, inputs.UnansweredCount - 1);
        }

        public void Reconcile()
        {
            TState? before = state, read = rules.Read();
            state = read.HasValue ? Replay(read.Value, 0) : read;
            if (!state.HasValue || (before.HasValue && TryBlendIn(before.Value, state.Value))) return;
            previous.Read(rules.Smooth, state.Value);
            error.Read(rules.Smooth, state.Value);
            for (int i = 0; i < error.Numbers.Count; i++) error.Numbers[i] = 0;
        }

        TState Replay(TState from, int firstInput)
        {
            for (int i = firstInput; i < inputs.UnansweredCount; i++)
            {
                RowBinding binding = inputs.Schema.Bind(default(TInput).Type, RowRoles.Input);
                rules.Step(ref from, binding.Read<TInput>(inputs.Unanswered(i)), (float)inputs.Period);
            }
            return from;
        }

        /// <summary>False if the correction is one to show at once.</summary>
        bool TryBlendIn(TState before, TState after)
        {
            expected.Read(rules.Smooth, before);
            current.Read(rules.Smooth, after);
            double remaining = RemainingError();
            for (int i = 0; i < current.Numbers.Count; i++)
            {
                double miss = expected.ChangeSince(current, i);
                if (!(Math.Abs(miss) <= rules.Snap)) return false;
                previous.Numbers[i] -= miss;
                error.Numbers[i] = miss + error.Numbers[i] * remaining;
            }
            correctedAt = now();
            return true;
        }

        double RemainingError() => Math.Pow(0.5, Math.Max(now() - correctedAt, 0) / HalfLife);
    }
}
