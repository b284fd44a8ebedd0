using System;
using System.Collections.Concurrent;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace GpuMetrics
{
    /// <summary>IL2CPP can call only a static method from C, and finds it by this attribute's name.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) => Type = type;

        public Type Type { get; }
    }

    /// <summary>The target of a static callback. Unlike a GCHandle, its token is safe to look up after
    /// disposal.</summary>
    internal sealed unsafe class Callback : IDisposable
    {
        private static readonly ConcurrentDictionary<long, Callback> Registered = new();
        private static int lastToken;
        private readonly long token = (uint)Interlocked.Increment(ref lastToken);
        private readonly object target;
        private Exception? failure;

        private Callback(object target)
        {
            this.target = target;
            Registered[token] = this;
        }

        public void* Token => (void*)token;

        public static Callback? For(object? target) => target is null ? null : new Callback(target);

        /// <summary>A pointer that is good until the process, or Unity's domain, ends.</summary>
        public static IntPtr Pointer<T>(T function) where T : Delegate
        {
            _ = GCHandle.Alloc(function);
            return Marshal.GetFunctionPointerForDelegate(function);
        }

        public static T Target<T>(void* token) => (T)Registered[(long)token].target;

        /// <summary>Every callback catches into this, because an exception must not unwind through the
        /// library.</summary>
        public static void Fail(void* token, Exception exception)
        {
            if (Registered.TryGetValue((long)token, out Callback? callback)) callback.failure ??= exception;
        }

        public static void Remove(void* token) => Registered.TryRemove((long)token, out _);

        public Exception? TakeFailure() => Interlocked.Exchange(ref failure, null);

        public void RethrowFailure()
        {
            if (TakeFailure() is Exception exception) ExceptionDispatchInfo.Throw(exception);
        }

        public void Dispose() => Remove(Token);
    }
}
