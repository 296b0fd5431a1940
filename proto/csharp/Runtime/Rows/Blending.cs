using System;

namespace Tickwire
{
    /// <summary>What a schema says of a field between two frames, beyond its turn and its snap.</summary>
    internal enum Blend
    {
        Linear,
        Never,
        Quaternion,
        Teleport,
    }

    /// <summary>
    /// The value of a float between two rows. docs/player-protocol.md has the rules, which every client follows.
    /// </summary>
    internal static class Blending
    {
        public const int QuaternionSize = 4;

        /// <summary>A change of an angle, less any whole turns. With a turn of 0, the change itself.</summary>
        public static double ShortestWay(double change, double turn) =>
            turn > 0 ? change - turn * Math.Floor(change / turn + 0.5) : change;

        /// <summary>Whether the whole row keeps its first value until the second arrives.</summary>
        public static bool Jumps(RowType type, in RowView view)
        {
            foreach (RowField field in type.JumpFields)
            {
                if (field.Blend == Blend.Teleport && field.Differs(view.Bytes, view.From, view.To)) return true;
                if (field.Snap == 0) continue;
                double change = field.GetFloat(view.Bytes, view.To) - field.GetFloat(view.Bytes, view.From);
                if (Math.Abs(ShortestWay(change, field.Turn)) > field.Snap) return true;
            }
            return false;
        }

        /// <summary>For a row that does not jump.</summary>
        public static double Between(RowField field, in RowView view)
        {
            if (field.Blend == Blend.Quaternion) return BetweenQuaternions(field, view);
            double from = field.GetFloat(view.Bytes, view.From), to = field.GetFloat(view.Bytes, view.To);
            return field.Blend == Blend.Never || from == to
                ? from
                : from + ShortestWay(to - from, field.Turn) * view.Fraction;
        }

        static double BetweenQuaternions(RowField field, in RowView view)
        {
            double dot = 0, squares = 0, own = 0;
            foreach (RowField part in field.Quaternion)
                dot += part.GetFloat(view.Bytes, view.From) * part.GetFloat(view.Bytes, view.To);
            foreach (RowField part in field.Quaternion)
            {
                double from = part.GetFloat(view.Bytes, view.From), to = part.GetFloat(view.Bytes, view.To);
                double value = from + ((dot < 0 ? -to : to) - from) * view.Fraction;
                squares += value * value;
                if (part == field) own = value;
            }
            return squares > 0 ? own / Math.Sqrt(squares) : own;
        }
    }
}
