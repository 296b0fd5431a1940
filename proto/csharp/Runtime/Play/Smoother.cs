using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>Reads and writes the numbers of a predicted state, which the client cannot find without reflection.</summary>
    public sealed class Smoother
    {
        /// <summary>The numbers that were read last, or that are about to be written.</summary>
        internal readonly List<double> Numbers = new List<double>();

        bool writing;
        int next;

        internal Smoother()
        {
        }

        /// <summary>Makes a number move smoothly.</summary>
        public void Add(ref double number)
        {
            if (writing) number = Numbers[next++];
            else Numbers.Add(number);
        }

        /// <summary>Makes a number move smoothly.</summary>
        public void Add(ref float number)
        {
            double wide = number;
            Add(ref wide);
            number = (float)wide;
        }

        internal void Read<TState>(PredictionSmoothing<TState> smooth, TState state)
        {
            Numbers.Clear();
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
