// The few declarations of Godot 4 that the manual's script uses, so that it can be compiled. Nothing runs them.
namespace Godot
{
    public struct Color { }
    public struct Vector2 { public Vector2(float x, float y) { } }

    public class Node2D
    {
        /// <summary>The arena has a type of this name, which a script must still be able to use.</summary>
        public Vector2 Position { get; set; }

        public virtual void _Ready() { }
        public virtual void _Process(double delta) { }
        public virtual void _Draw() { }
        public virtual void _ExitTree() { }
        public void QueueRedraw() { }
        public void DrawCircle(Vector2 position, float radius, Color color) { }
    }

    public static class Colors
    {
        public static Color White => new Color();
        public static Color Tomato => new Color();
    }

    public static class GD { public static void Print(string what) { } }

    public static class Input
    {
        public static float GetAxis(string negativeAction, string positiveAction) => 0;
        public static bool IsActionPressed(string action) => false;
    }
}
