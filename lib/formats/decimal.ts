/** Exact decimal numbers, on the language's own big integers. */

/** How many decimals a quotient has. */
const QUOTIENT_PLACES = 20;
/** A float holds this many digits exactly. */
const MAX_SHORT_LENGTH = 15;
const powers: bigint[] = [];

type Operand = Decimal | string | number;

export class Decimal {
  static readonly ZERO: Decimal = new Decimal(0n, 0);

  /** The value is `digits` with the decimal point `scale` places from their end. */
  private constructor(private readonly digits: bigint, private readonly scale: number) {}

  /** Takes a number as programs write it: `-12.50` or `1.25e3`. A partner's text goes through `NumberReader`. */
  static of(value: Operand): Decimal {
    if (value instanceof Decimal) return value;
    const text = String(value);
    // Short numbers are gathered digit by digit, which is several times as fast as the language's own parsing.
    let digits = 0, scale = 0, at = 0;
    for (const end = Math.min(text.length, MAX_SHORT_LENGTH); at < end; at++) {
      const digit = text.charCodeAt(at) - 48;
      if (digit >= 0 && digit <= 9) digits = digits * 10 + digit;
      else if (text[at] === ".") scale = text.length - at - 1;
      else break;
    }
    if (at === text.length) return new Decimal(BigInt(digits), scale);
    const [, whole, fraction = "", exponent = 0] = text.match(/^([^.e]*)(?:\.(\d*))?(?:e(.+))?$/)!;
    return new Decimal(BigInt(whole + fraction), fraction.length).shifted(Number(exponent));
  }

  plus(operand: Operand): Decimal {
    const other = Decimal.of(operand);
    const scale = Math.max(this.scale, other.scale);
    return new Decimal(this.digitsAt(scale) + other.digitsAt(scale), scale);
  }

  minus(operand: Operand): Decimal {
    return this.plus(Decimal.of(operand).neg());
  }

  neg(): Decimal {
    return new Decimal(-this.digits, this.scale);
  }

  times(operand: Operand): Decimal {
    const other = Decimal.of(operand);
    return new Decimal(this.digits * other.digits, this.scale + other.scale);
  }

  /** Rounded half up to `places`. */
  div(operand: Operand, places: number = QUOTIENT_PLACES): Decimal {
    const other = Decimal.of(operand);
    const dividend = this.digits * tenTo(other.scale + places + 1);
    return new Decimal(dividend / (other.digits * tenTo(this.scale)), places + 1).round(places);
  }

  /** A half goes away from zero. */
  round(places: number): Decimal {
    if (this.scale <= places) return this;
    const unit = tenTo(this.scale - places);
    const half = this.digits < 0n ? -unit / 2n : unit / 2n;
    return new Decimal((this.digits + half) / unit, places);
  }

  get isNegative(): boolean {
    return this.digits < 0n;
  }

  eq(other: Operand): boolean {
    return this.minus(other).digits === 0n;
  }

  lt(other: Operand): boolean {
    return this.minus(other).isNegative;
  }

  gt(other: Operand): boolean {
    return Decimal.of(other).lt(this);
  }

  /** With every decimal that counts, and at least `places` of them. It never rounds. */
  toFixed(places = 0): string {
    if (this.isNegative) return `-${this.neg().toFixed(places)}`;
    const scale = Math.max(this.scale, places);
    let text = this.digitsAt(scale).toString();
    if (text.length <= scale) text = text.padStart(scale + 1, "0");
    const point = text.length - scale;
    let end = text.length;
    while (end > point + places && text[end - 1] === "0") end--;
    return end === point ? text.slice(0, point) : `${text.slice(0, point)}.${text.slice(point, end)}`;
  }

  toString(): string {
    return this.toFixed();
  }

  /** Times ten to the power of `exponent`. */
  private shifted(exponent: number): Decimal {
    const scale = Math.max(this.scale, exponent);
    return new Decimal(this.digitsAt(scale), scale - exponent);
  }

  private digitsAt(scale: number): bigint {
    return scale === this.scale ? this.digits : this.digits * tenTo(scale - this.scale);
  }
}

function tenTo(exponent: number): bigint {
  return powers[exponent] ??= 10n ** BigInt(exponent);
}
