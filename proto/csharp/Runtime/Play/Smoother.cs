using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>
    /// Reads and writes the numbers of a predicted state, which the client cannot find without reflection.
    /// </summary>
    public sealed class Smoother
    {
        /// <summary>The numbers that were read last, or that are about to be written.</summary>
        internal readonly List<double> Numbers = new List<double>();

        readonly List<double> turns = new List<double>();
        bool writing;
        int next;

        internal Smoother()
        {
        }

        /// <summary>Makes a number move smoothly.</summary>
        /// <param name="number">A field of the state.</param>
        /// <param name="turn">For an angle, how much there is in a turn, such as 360. It takes the short way.</param>
        public void Add(ref double number, double turn = 0)
        {
            if (writing)
            {
                number = Numbers[next++];
                return;
            }
            Numbers.Add(number);
            turns.Add(turn);
        }

        /// <summary>The same for a float.</summary>
        public void Add(ref float number, double turn = 0)
        {
            double wide = number;
            Add(ref wide, turn);
            number = (float)wide;
        }

        /// <summary>How far a number has come since another reading.</summary>
        internal double ChangeSince(Smoother earlier, int index) =>
            Blending.ShortestWay(Numbers[index] - earlier.Numbers[index], turns[index]);

        internal void Read<TState>(PredictionSmoothing<TState> smooth, TState state)
        {
            Numbers.Clear();
            turns.Clear();
            writing = false;
            smooth?.Invoke(ref state, this);
        }

        internal void Write<TState>(PredictionSmoothing<TState> smooth, ref TState state)
        {
            next = 0;
            writing = true;
            smooth?.Invoke(ref state, this);
        }
    }
}
