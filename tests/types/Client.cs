// Sets its own `string` in thesaurus.c, and prints what comes back.
using System;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using ThesaurusTypes;
using Tickwire;

static class Client
{
    static void Main(string[] arguments)
    {
        Console.OutputEncoding = new UTF8Encoding(false);
        using (var player = new PlayerClient(arguments[0], new PlayerOptions { Types = GameTypes.All }))
        {
            var words = new @string { score = -7, @class = true, @namespace = "né", @event = @params.@null };
            words.@object.Item1.x = 2.5f;
            for (Task sent = player.CommandAsync(words); !sent.IsCompleted; Thread.Sleep(1)) player.Poll();

            if (!player.Avatar.TryGet(out @string own))
            {
                Console.WriteLine($"{player.Error.Kind}: {player.Error.Message}");
                return;
            }
            WireValue truth = own.@class, x = own.@object[1].x;
            Console.WriteLine($"{own.score} {truth} {own.@namespace} {(int)own.@event} {x} {own.@new}");
        }
    }
}
