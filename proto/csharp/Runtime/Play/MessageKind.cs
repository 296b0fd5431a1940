namespace Tickwire
{
    /// <summary>The number that leads each message of the player protocol.</summary>
    internal enum MessageKind : long
    {
        Hello = 1,
        Input = 2,
        Command = 3,
        Ping = 4,
        Leave = 5,
        Welcome = 16,
        Frame = 17,
        Pong = 18,
        Bye = 19,
    }
}
