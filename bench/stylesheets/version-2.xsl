<xsl:stylesheet version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns="urn:example:leads">
  <xsl:output method="xml" encoding="UTF-8"/>
  <xsl:template match="/export">
    <leads source="{@source}" batch="{header/batch}"><xsl:apply-templates select="contacts/contact"/></leads>
  </xsl:template>
  <xsl:template match="contact">
    <lead id="{@id}">
      <name><xsl:value-of select="first, last"/></name>
      <email><xsl:value-of select="lower-case(email)"/></email>
      <consent><xsl:value-of select="if (@optIn eq 'Y') then 'true' else 'false'"/></consent>
      <location country="{address/country}"><xsl:value-of select="address/city"/></location>
      <note><xsl:value-of select="normalize-space(note)"/></note>
      <spend><xsl:value-of select="sum(events/event[@type = 'buy']/@value)"/></spend>
      <xsl:for-each select="events/event"><touch kind="{@type}" date="{@at}"/></xsl:for-each>
    </lead>
  </xsl:template>
</xsl:stylesheet>
