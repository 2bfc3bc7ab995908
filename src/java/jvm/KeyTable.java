package mr.jvm;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.PriorityQueue;
import java.util.function.IntBinaryOperator;
import org.apache.hadoop.io.WritableUtils;

/**
 * Gathers a mapper's records by the bytes of their keys, so that only distinct keys are sorted.
 *
 * <p>An entry in the arena is its partition, its key's length and the place of its last value, then the key, then
 * its first value. A value is the place of the next, how often it came in a row, and its length, then its bytes.
 * So the ones of a word count take no room. Places rise in input order, which so holds among keys that tie.
 *
 * <p>With many keys the cost is cache misses. So records wait until there are enough for their misses to overlap.
 */
final class KeyTable {
    private static final int HEADER = 12;
    private static final int LENGTH = 4;
    private static final int LAST_VALUE = 8;
    private static final int REPEATS = 8;
    /** What a key takes in the slots and in the arrays of the sort. */
    private static final int BYTES_PER_KEY = 48;
    /** A guess at a deserialised key: so many bytes, and so many times its serialised length. */
    private static final int OBJECT_BYTES = 96;
    private static final int OBJECT_FACTOR = 3;
    private static final int MOST_WAITING = 64;
    private static final int MOST_WAITING_BYTES = 16 << 10;

    private final Order order;
    private final boolean hasTextKeys;
    /** Whether keys of other bytes may compare equal, and their values must then stay in input order. */
    private final boolean ordersTies;
    private final Sink arena = new Sink();
    /** A key's hash in the high half, and the place of its entry plus one in the low half. */
    private long[] slots = new long[1 << 10];
    private int[] entries = new int[1 << 9];
    private int keys;
    private long overheadBytes;
    /** The waiting records end to end, each a key and then a value. */
    private final Sink records = new Sink();
    private final int[] starts = new int[MOST_WAITING + 1];
    private final int[] keyLengths = new int[MOST_WAITING];
    private final int[] partitions = new int[MOST_WAITING];
    private final int[] hashes = new int[MOST_WAITING];
    private int waiting;
    /** Java has no prefetch. What is loaded ahead is added up here, so that the compiler keeps the loads. */
    private long loaded;

    KeyTable(Order order, boolean hasTextKeys, boolean ordersTies) {
        this.order = order;
        this.hasTextKeys = hasTextKeys;
        this.ordersTies = ordersTies;
    }

    /** Takes the records of one partition, in order. */
    interface Consumer {
        void accept(int partition, Records records) throws IOException, InterruptedException;
    }

    long bytes() {
        return arena.length + overheadBytes;
    }

    /** Where to write the next record. What is left of one that was never added is dropped. */
    Sink next() {
        records.length = starts[waiting];
        return records;
    }

    /** Adds the key and the value that were written to {@link #next}. */
    void add(int partition, int keyLength) {
        partitions[waiting] = partition;
        keyLengths[waiting] = keyLength;
        starts[++waiting] = records.length;
        if (waiting == MOST_WAITING || records.length >= MOST_WAITING_BYTES) {
            enterWaiting();
        }
    }

    private void enterWaiting() {
        for (int record = 0; record < waiting; record++) {
            hashes[record] = Words.hash(partitions[record], records.bytes, starts[record], keyLengths[record]);
        }
        long sum = 0;
        for (int record = 0; record < waiting; record++) {
            sum += slots[hashes[record] & (slots.length - 1)];
        }
        for (int record = 0; record < waiting; record++) {
            int entry = (int) slots[hashes[record] & (slots.length - 1)];
            int firstValueEnd = entry + 2 * HEADER + starts[record + 1] - starts[record];
            sum += arena.bytes[entry] + arena.bytes[Math.min(firstValueEnd & Integer.MAX_VALUE, arena.length)];
        }
        loaded += sum;
        for (int record = 0; record < waiting; record++) {
            enter(hashes[record], partitions[record], starts[record], keyLengths[record], starts[record + 1]);
        }
        waiting = 0;
    }

    private void enter(int hash, int partition, int start, int keyLength, int end) {
        int mask = slots.length - 1;
        int index = hash & mask;
        for (long slot = slots[index]; slot != 0; slot = slots[index]) {
            int entry = (int) slot - 1;
            if ((int) (slot >>> Integer.SIZE) == hash && at(entry + LENGTH) == keyLength && at(entry) == partition
                    && Words.same(arena.bytes, entry + HEADER, records.bytes, start, keyLength)) {
                addValue(entry, start + keyLength, end - start - keyLength);
                return;
            }
            index = (index + 1) & mask;
        }
        slots[index] = (long) hash << Integer.SIZE | arena.length + 1;
        addKey(partition, start, keyLength, end);
    }

    private void addKey(int partition, int start, int keyLength, int end) {
        int entry = arena.reserve(HEADER);
        put(entry, partition);
        put(entry + LENGTH, keyLength);
        arena.write(records.bytes, start, keyLength);
        put(entry + LAST_VALUE, appendValue(start + keyLength, end - start - keyLength));
        entries[keys++] = entry;
        overheadBytes += BYTES_PER_KEY + (order.comparesObjects() ? OBJECT_BYTES + OBJECT_FACTOR * keyLength : 0);
        if (keys == entries.length) {
            grow();
        }
    }

    private void addValue(int entry, int start, int length) {
        int last = at(entry + LAST_VALUE);
        boolean mayRepeat = !ordersTies || last + HEADER + length == arena.length;
        if (mayRepeat && at(last + LENGTH) == length && at(last + REPEATS) < Integer.MAX_VALUE
                && Words.same(arena.bytes, last + HEADER, records.bytes, start, length)) {
            put(last + REPEATS, at(last + REPEATS) + 1);
        } else {
            int value = appendValue(start, length);
            put(last, value);
            put(entry + LAST_VALUE, value);
        }
    }

    private int appendValue(int start, int length) {
        int value = arena.reserve(HEADER);
        put(value, 0);
        put(value + LENGTH, length);
        put(value + REPEATS, 1);
        arena.write(records.bytes, start, length);
        return value;
    }

    private void grow() {
        long[] old = slots;
        slots = new long[2 * old.length];
        entries = Arrays.copyOf(entries, old.length);
        for (long slot : old) {
            if (slot != 0) {
                int index = (int) (slot >>> Integer.SIZE) & (slots.length - 1);
                while (slots[index] != 0) {
                    index = (index + 1) & (slots.length - 1);
                }
                slots[index] = slot;
            }
        }
    }

    /** Empties the table, a partition at a time. */
    void drain(Consumer consumer) throws IOException, InterruptedException {
        enterWaiting();
        long[] byPartition = new long[keys];
        Arrays.setAll(byPartition, key -> (long) at(entries[key]) << Integer.SIZE | entries[key]);
        Arrays.sort(byPartition);
        Arrays.setAll(entries, key -> key < keys ? (int) byPartition[key] : 0);
        int end;
        for (int start = 0; start < keys; start = end) {
            end = start + 1;
            while (end < keys && at(entries[end]) == at(entries[start])) {
                end++;
            }
            consumer.accept(at(entries[start]), sorted(Arrays.copyOfRange(entries, start, end)));
        }
        Arrays.fill(slots, 0);
        arena.length = 0;
        keys = 0;
        overheadBytes = 0;
    }

    private Cursor sorted(int[] some) throws IOException {
        byte[] bytes = arena.bytes;
        long[] prefixes = new long[some.length];
        Object[] objects = new Object[order.comparesObjects() ? some.length : 0];
        for (int key = 0; key < some.length; key++) {
            int start = some[key] + HEADER;
            int length = at(some[key] + LENGTH);
            if (hasTextKeys) {
                int skipped = WritableUtils.decodeVIntSize(bytes[start]);
                prefixes[key] = Long.reverseBytes(Words.head(bytes, start + skipped, length - skipped)) ^ Long.MIN_VALUE;
            } else if (order.comparesObjects()) {
                objects[key] = order.hold(null, bytes, start, length);
            }
        }
        IntBinaryOperator comparison = order.comparesObjects()
                ? (one, other) -> order.compare(objects[one], objects[other])
                : (one, other) -> order.comparator.compare(bytes, some[one] + HEADER, at(some[one] + LENGTH),
                        bytes, some[other] + HEADER, at(some[other] + LENGTH));
        int[] ranks = MergeSort.ranks(prefixes, comparison);
        BitSet ties = new BitSet();
        for (int rank = 1; ordersTies && rank < ranks.length; rank++) {
            ties.set(rank, comparison.applyAsInt(ranks[rank - 1], ranks[rank]) == 0);
        }
        Arrays.setAll(ranks, rank -> some[ranks[rank]]);
        return new Cursor(ranks, ties);
    }

    private int at(int place) {
        return Words.getInt(arena.bytes, place);
    }

    private void put(int place, int number) {
        Words.putInt(arena.bytes, place, number);
    }

    private final class Cursor extends Records {
        private final int[] sorted;
        /** The ranks whose key ties with the one before. */
        private final BitSet ties;
        /** The keys that wait for tying ones: the place of the next value in the high half, and the entry. */
        private final PriorityQueue<Long> paused = new PriorityQueue<>();
        private int rank;
        private int entry = -1;
        private int nextValue;
        private int repeatsLeft;

        Cursor(int[] sorted, BitSet ties) {
            this.sorted = sorted;
            this.ties = ties;
            keyBytes = arena.bytes;
            valueBytes = arena.bytes;
        }

        @Override
        boolean next() {
            int before = entry;
            if (repeatsLeft == 0) {
                if ((nextValue == 0 || ties.get(rank) || !paused.isEmpty()) && !chooseKey()) {
                    return false;
                }
                valueStart = nextValue + HEADER;
                valueLength = at(nextValue + LENGTH);
                repeatsLeft = at(nextValue + REPEATS);
                nextValue = at(nextValue);
            }
            repeatsKey = entry == before;
            repeatsLeft--;
            return true;
        }

        /** Of the least keys, takes the one whose next value came first. */
        private boolean chooseKey() {
            if (nextValue != 0) {
                paused.add((long) nextValue << Integer.SIZE | entry);
            }
            if (!paused.isEmpty() && !(ties.get(rank) && sorted[rank] < paused.peek() >>> Integer.SIZE)) {
                long earliest = paused.poll();
                entry = (int) earliest;
                nextValue = (int) (earliest >>> Integer.SIZE);
            } else if (rank < sorted.length) {
                entry = sorted[rank++];
                nextValue = entry + HEADER + at(entry + LENGTH);
            } else {
                return false;
            }
            keyStart = entry + HEADER;
            keyLength = at(entry + LENGTH);
            return true;
        }
    }
}
