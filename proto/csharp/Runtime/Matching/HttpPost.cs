using System;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>Posts JSON, and gives the answer, whatever its status. It throws if there is none.</summary>
    public delegate Task<HttpAnswer> HttpPost(Uri address, string json);

    /// <summary>What an <see cref="HttpPost"/> got back.</summary>
    public sealed class HttpAnswer
    {
        /// <summary>The HTTP status, such as 200.</summary>
        public int Status { get; set; }

        /// <summary>The body, as text.</summary>
        public string Body { get; set; }
    }
}
