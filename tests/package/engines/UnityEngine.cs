// The few declarations of Unity that the manual's script uses, so that it can be compiled. Nothing runs them.
namespace UnityEngine
{
    public class Object
    {
        public static T Instantiate<T>(T original) where T : Object => original;
        public static void Destroy(Object target) { }
    }

    public class GameObject : Object { }
    public class Component : Object { public GameObject gameObject => null; }
    public class Transform : Component { public Vector3 position { get; set; } }
    public class MonoBehaviour : Component { }

    /// <summary>The arena has a Color too, so a script must not name either.</summary>
    public struct Color { }

    public struct Vector3
    {
        public Vector3(float x, float y, float z) { }
        public static Vector3 operator /(Vector3 vector, float divisor) => vector;
    }

    public static class Debug { public static void Log(object message) { } }

    public static class Input
    {
        public static float GetAxis(string name) => 0;
        public static bool GetButton(string name) => false;
    }
}
